#include "api/text_as_read.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "io/reading.h"
#include "report/wording.h"
#include "table/clean_text.h"
#include "table/infer_type.h"

namespace limno {
namespace {

// Databases, Parquet and Arrow give their text as it is stored.
bool is_read_from_text(const Field& field, const Source& source) {
  if (field.typing != Typing::declared) return field.typing == Typing::inferred;
  return source.reading && std::ranges::any_of(source.reading->files, [](const FileReading& file) {
           return !file.name.empty() && file.format != "parquet" && file.format != "arrow";
         });
}

TypeOptions null_markers_of(const Field& field, const ReadOptions& options) {
  TypeOptions markers{.usual_null_markers = field.untyped || field.type.kind != Kind::text};
  for (const NullMarker& marker : options.nulls) {
    if (marker.column && fold_name(*marker.column) != fold_name(field.name)) continue;
    if (marker.text.empty()) markers.usual_null_markers = false;
    markers.null_markers.push_back(options.trim ? clean_text(marker.text) : marker.text);
  }
  return markers;
}

// By code, for those that the reader would change.
std::unordered_map<std::int64_t, Value> changed_texts(const DictionaryPtr& texts, const Field& real,
                                                      const ReadOptions& options) {
  CleanUps ignored;
  const DictionaryPtr cleaned = options.trim ? clean_texts(texts, ignored) : texts;
  const TypeOptions markers = null_markers_of(real, options);
  std::unordered_map<std::int64_t, Value> changed;
  for (std::size_t code = 0; code < texts->size(); ++code) {
    const std::string_view text = (*cleaned)[code];
    if (markers.is_null(text) || markers.is_usual_marker(text)) {
      changed.emplace(code, Value::null({Kind::text}));
    } else if (cleaned != texts && text != (*texts)[code]) {
      changed.emplace(code, Value::of_text(std::string(text)));
    }
  }
  return changed;
}

}  // namespace

std::string how_to_keep_text(std::string_view text, const ReadOptions& options) {
  if (text.empty()) return "a text file has no empty text, so have the map make it null";
  if (options.trim && clean_text(text) != text) return "`trim = false` on the target keeps spaces and Unicode forms";
  return "declare that column of the target as text, and keep the value out of its `nulls`";
}

std::vector<std::string> put_text_as_read(const ir::Target& target, const Schema& schema, const Source& real,
                                          const ReadOptions& options, warehouse::Facts& facts,
                                          warehouse::Constants& constants, const Context& context) {
  std::vector<std::string> remarks;
  for (ColumnId id = 0; id < schema.size(); ++id) {
    const Field* field = nullptr;
    ir::walk(*target.columns[id].real, [&](const ir::Expr& expr) {
      if (ir::reads_cell(expr.op)) field = &real.table->schema[expr.column];
    });
    if (schema[id].type.kind != Kind::text || field == nullptr || !is_read_from_text(*field, real)) continue;
    const Column texts = constants.decode(facts.columns[id], schema[id].type, context);
    if (texts.nulls == texts.size) continue;
    const auto changed = changed_texts(texts.dictionary, *field, options);
    if (changed.empty()) continue;

    std::uint64_t count = 0;
    Value example;
    Value example_as_read;
    for (std::size_t row = 0; row < facts.size; ++row) {
      if (row % morsel_rows == 0) context.check_cancelled();
      if (texts.state(row) != State::value) continue;
      const auto found = changed.find(static_cast<std::int64_t>(texts.ints[row]));
      if (found == changed.end()) continue;
      facts.columns[id][row] = constants.encode(found->second);
      if (count++ > 0) continue;
      example = texts.value(row);
      example_as_read = found->second;
    }
    if (count == 0) continue;
    const auto shown = [](const Value& cell) { return value_text({"", cell.text, Kind::text, cell.state}); };
    remarks.push_back(fmt::format("{}.{}: compared {} as the target's data is read, such as {} as {}; {}", target.name,
                                  schema[id].name, counted(count, "expected value"), shown(example),
                                  shown(example_as_read), how_to_keep_text(example.text, options)));
  }
  return remarks;
}

}  // namespace limno
