#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "exchange/instance.h"
#include "io/source.h"

namespace limno {

// A target in a text format has no empty text, and its reader trims cells, composes them and takes some for null. So no
// file could hold such a text of the core, and it is replaced by what the reader would make of it.
// `real` was read with `options`, and `schema` is that of `facts`. Returns a remark for each column that changes.
std::vector<std::string> put_text_as_read(const ir::Target& target, const Schema& schema, const Source& real,
                                          const ReadOptions& options, warehouse::Facts& facts,
                                          warehouse::Constants& constants, const Context& context);

// What a user can do about a text that a reader with these options changes.
std::string how_to_keep_text(std::string_view text, const ReadOptions& options);

}  // namespace limno
