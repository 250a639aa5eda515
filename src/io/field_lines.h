#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// Small records as text: a line for each, with tabs between its fields, and \t, \n and \\ within them.
namespace limno {

void append_field_line(std::string& out, std::initializer_list<std::string_view> fields);

// Each call throws Error, naming `what`, if the text does not go on as it asks.
class FieldLines {
 public:
  FieldLines(std::string_view text, std::string what) : rest_(text), what_(std::move(what)) {}

  bool at_end() const { return rest_.empty(); }
  std::string text();
  std::uint64_t number(std::uint64_t most = UINT64_MAX);
  bool flag() { return number(1) == 1; }
  // The first line, which names the format and its version.
  void expect_heading(std::string_view format, std::uint64_t version);
  [[noreturn]] void refuse() const;

 private:
  std::string_view rest_;
  std::string what_;
};

}  // namespace limno
