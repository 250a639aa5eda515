#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace limno {

// In quotes, and safe to print: control codes are escaped, and bytes that are not UTF-8 become U+FFFD.
void append_quoted_json(std::string& out, std::string_view text);

// Writes an indented document. JSON libraries stop at 64 bits, and counts of violations do not.
class JsonWriter {
 public:
  JsonWriter& begin_object() { return begin('{', '}'); }
  JsonWriter& begin_array() { return begin('[', ']'); }
  JsonWriter& end();
  JsonWriter& key(std::string_view name);

  JsonWriter& value(std::nullptr_t) { return encoded("null"); }
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(double real);  // null unless it is finite
  JsonWriter& value(Count count) { return encoded(to_string(count)); }
  template <std::integral Integer>
  JsonWriter& value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      return encoded(number ? "true" : "false");
    } else {
      return encoded(to_string(static_cast<Int128>(number)));
    }
  }
  template <typename T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : value(nullptr);
  }
  template <typename T>
  JsonWriter& value(const std::vector<T>& items) {
    begin_array();
    for (const T& item : items) value(item);
    return end();
  }
  // A value that is JSON already.
  JsonWriter& encoded(std::string_view json);

  template <typename T>
  JsonWriter& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

  // With a closing newline.
  std::string finish() && { return std::move(out_ += '\n'); }

 private:
  JsonWriter& begin(char opener, char closer);
  void start_item();
  void start_line();

  std::string out_;
  std::string closers_;  // of the open objects and arrays, outermost first
  bool first_item_ = true, after_key_ = false;
};

// Null in JSON for an empty text or a zero.
template <typename T>
std::optional<T> unless_empty(const T& value) {
  return value == T() ? std::nullopt : std::optional(value);
}

}  // namespace limno
