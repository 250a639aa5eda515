#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/read_moment.h"
#include "table/value.h"

// What type a column of texts has. All that is known of it is a Tally, whose sums and maxima are the same in whatever
// order and portions the values come.
namespace limno {

// A type that was worked out earlier, and that values no longer sway. Only its scale may grow.
struct FrozenType {
  Type type;
  bool mostly = false;  // the column is text, and this is what it mostly is
  bool integer_may_widen = false;
  bool keeps_scale = false;   // a value with more digits is a misfit
  bool takes_points = false;  // values that plainly have a decimal point outrank a decimal comma
};

// What the user has said about one column.
struct TypeOptions {
  std::optional<Kind> declared;
  std::string format;
  std::optional<char> decimal_mark;
  std::optional<DayOrder> day_order;
  TimeZone zone;
  std::vector<std::string> null_markers;
  bool usual_null_markers = true;
  bool trim = true;
  std::optional<FrozenType> frozen;

  bool is_plain_text() const { return frozen ? frozen->type.kind == Kind::text : declared == Kind::text; }
  bool is_null(std::string_view text) const;
  // NA, N/A, NULL, NaN, \N and the like, which are null unless the column is text.
  bool is_usual_marker(std::string_view text) const;
};

struct Tally {
  struct Numbers {
    std::uint64_t count = 0;
    int scale = 0, whole_digits = 0;
    bool inexact = false;

    void add(const Numbers& other);
  };
  struct Moments {
    std::uint64_t dates = 0, times = 0, timestamps = 0;
    int time_scale = 0, timestamp_scale = 0;
    bool short_years = false, needs_order = false;

    void add(const Moments& other);
  };

  std::uint64_t values = 0;  // nulls and the usual markers aside
  std::uint64_t usual_markers = 0;
  std::uint64_t booleans = 0;
  Numbers with_point, with_comma;
  std::array<Moments, 2> moments;  // by DayOrder
  bool zero_padded = false;
  bool overlong_digits = false;  // a string of more digits than an integer has: a code, which a float would blur
  // Values that have two meanings: 1.234, 1,234 and 01/02/2024.
  bool two_way_points = false, two_way_commas = false, two_way_dates = false;

  // Counts `rows` cells that hold `text`.
  void add(std::string_view text, std::uint64_t rows, const TypeOptions& options);
  void add(const Tally& other);
  bool any_typed() const;
};

// Tells codes such as 555-0142 from numbers, dates and times at a glance. Any valid one of those stays valid when all
// its digits become 1, so the verdict on that shape, which is remembered, clears all texts that have it.
class ShapeFilter {
 public:
  // May look at 16 bytes from the text's start.
  bool is_surely_text(std::string_view text);

 private:
  struct Verdict {
    UInt128 shape = 0;
    bool is_text = false;
  };
  std::array<Verdict, 64> verdicts_{};
};

// How to read a column's texts as values of one type.
struct TextReader {
  Type type;
  char decimal_mark = '.';
  DayOrder day_order = DayOrder::day_first;

  struct Cell {
    Int128 units = 0;
    double real = 0;
    int places = 0;  // written after the point
  };
  // Nothing for a misfit.
  std::optional<Cell> read(std::string_view text, const TypeOptions& options) const;
};

struct Inference {
  TextReader reading;   // of the column's type, or else of what it mostly is; text if there is neither
  bool mostly = false;  // the column is text all the same
  bool untyped = false;

  // What was guessed, or could not be.
  bool decimal_comma = false, unsure_decimal_mark = false;
  bool settled_day_order = false, ambiguous_dates = false, short_years = false;
  bool kept_as_codes = false;  // zero-padded or overlong digits made it text

  bool is_text() const { return mostly || reading.type.kind == Kind::text; }
};

// `expect_decimal_comma` settles 1,234 where no value does.
Inference infer_type(const Tally& tally, const TypeOptions& options, bool expect_decimal_comma);

}  // namespace limno
