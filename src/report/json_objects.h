#pragma once

#include <string_view>
#include <vector>

#include "report/json_writer.h"

namespace limno {

// A field that is a list of objects. `write` gives the fields of one item.
template <typename Item, typename Write>
void write_objects(JsonWriter& out, std::string_view name, const std::vector<Item>& items, Write write) {
  out.key(name).begin_array();
  for (const Item& item : items) {
    out.begin_object();
    write(item);
    out.end();
  }
  out.end();
}

}  // namespace limno
