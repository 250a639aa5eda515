#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "io/csv/dialect.h"

namespace limno::csv {

// Fields with no quotes or escapes left in them, each followed by one spare byte.
class Fields {
 public:
  Fields() { truncate(0); }

  std::size_t size() const { return ends_.size() - 1; }
  std::string_view operator[](std::size_t index) const {
    return {bytes_.data() + (ends_[index] + 1), bytes_.data() + ends_[index + 1]};
  }

  void extend(std::string_view text) { bytes_.append(text); }
  void drop_extension() { bytes_.resize(ends_.back() + 1); }
  void end_field() {
    ends_.push_back(static_cast<std::uint32_t>(bytes_.size()));
    bytes_.push_back('\0');
  }
  void truncate(std::size_t size) {
    ends_.resize(size + 1);
    ends_[0] = UINT32_MAX;
    drop_extension();
  }

  char* bytes() { return bytes_.data(); }
  // Where each field ends, after a first element that is one before the start.
  const std::uint32_t* ends() const { return ends_.data(); }

 private:
  Buffer<char> bytes_;
  Buffer<std::uint32_t> ends_;
};

struct Record {
  enum class Status : std::uint8_t {
    whole,
    unclosed,    // a quote never closes properly; the record is taken to end with the line on which that opened
    incomplete,  // more text is needed to tell
  };

  Status status = Status::whole;
  std::size_t end = 0;       // past its line end
  bool blank = true;         // nothing but separators and white space
  bool quoted = false;       // some field is
  bool stray_quote = false;  // a quoted field holds a lone quote, as in "6" pipe"
  bool bare_quote = false;   // a field that is not quoted holds one
};

// Reads a record a byte at a time. It takes any text at all, and so defines what the vector code must agree with.
// A quote is special only at the start of a field. `text` ends with a line end; `is_last` if the file does too.
// `ends` gets the place in `text` of the separator or line end after each field.
Record scan_record(std::string_view text, std::size_t start, bool is_last, const Dialect& dialect, Fields& fields,
                   std::vector<std::size_t>* ends = nullptr);

// CR, LF and CR LF each end one line.
std::size_t count_line_ends(std::string_view text);
std::size_t past_line_end(std::string_view text, std::size_t from);

}  // namespace limno::csv
