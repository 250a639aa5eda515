#include "repair/swaps.h"

#include <algorithm>
#include <iterator>

#include "repair/spelling.h"

namespace limno::blame {
namespace {

constexpr std::size_t sample_rows = 16'384, longest_shaped = 200;
// How many times commoner each must be in the other column. Together that is a hundred to one.
constexpr double least_ratio = 10;
constexpr double swap_score = 0.9;

// Runs of digits and of words as one sign each: "a0" for "Route 66", and "A0" for "US 66", which is all capitals.
std::string outline_of(std::string_view text) {
  text = text.substr(0, longest_shaped);
  const char word = std::ranges::any_of(text, [](char c) { return c >= 'a' && c <= 'z'; }) ? 'a' : 'A';
  std::string outline;
  for (const char c : text) {
    char sign = c;
    if (is_digit(c)) sign = '0';
    const bool joins_words = outline.ends_with(word) && (c == '\'' || c == '-');
    if (is_letter(c) || c == ' ' || joins_words) sign = word;
    if (outline.empty() || outline.back() != sign) outline += sign;
  }
  return outline;
}

// What a column usually holds, from evenly spaced rows.
class Habits {
 public:
  explicit Habits(const Column& column) {
    // An odd step does not keep time with rows that alternate.
    for (std::size_t row = 0; row < column.size; row += (column.size / sample_rows) | 1U) {
      if (column.state(row) == State::null) continue;
      std::string text = column.spelling(row);
      ++outlines_[outline_of(text)];
      ++texts_[std::move(text)];
      ++cells_;
    }
  }

  bool suit_better_than(const Habits& own, const std::string& text) const {
    const auto prevails = [&](const Counts& here, const Counts& there, const std::string& key) {
      const double count = count_in(here, key);
      if (count < least_ratio) return false;
      // Both as cells and as a share, since either column may be mostly empty.
      return count * std::min(1.0, own.cells_ / cells_) >= least_ratio * std::max(1.0, count_in(there, key));
    };
    return prevails(texts_, own.texts_, text) || prevails(outlines_, own.outlines_, outline_of(text));
  }

 private:
  using Counts = std::unordered_map<std::string, double>;

  static double count_in(const Counts& counts, const std::string& key) {
    const auto found = counts.find(key);
    return found == counts.end() ? 0 : found->second;
  }

  Counts texts_, outlines_;
  double cells_ = 0;
};

struct Side {
  Place place;
  const Column& column;
  const Habits& habits;

  bool would_suit(const Side& other, RowId row) const {
    return column.state(row) != State::null && other.habits.suit_better_than(habits, column.spelling(row));
  }
};

// The rows, in rising order, whose cell would suit the other column. Text is tested once for each distinct value. Of
// other columns, only the cells that are under suspicion are spelt out.
std::vector<RowId> strangers(const Side& side, const Side& other, const Findings& findings) {
  const Column& column = side.column;
  std::vector<RowId> rows;
  if (column.type.kind == Kind::text) {
    std::vector<bool> strange(column.dictionary->size());
    for (std::size_t code = 0; code < strange.size(); ++code)
      strange[code] = other.habits.suit_better_than(side.habits, std::string((*column.dictionary)[code]));
    for (RowId row = 0; row < column.size; ++row) {
      if (column.state(row) == State::value && strange[static_cast<std::size_t>(column.ints[row])]) rows.push_back(row);
    }
    return rows;
  }
  const auto found = findings.by_column().find(side.place);
  if (found == findings.by_column().end()) return rows;
  for (const auto& entry : found->second) rows.push_back(entry.first);
  std::ranges::sort(rows);
  std::erase_if(rows, [&](RowId row) { return !side.would_suit(other, row); });
  return rows;
}

void find_between(const Side& left, const Side& right, Findings& findings) {
  const std::vector<RowId> on_left = strangers(left, right, findings), on_right = strangers(right, left, findings);
  std::vector<RowId> rows;
  std::ranges::set_union(on_left, on_right, std::back_inserter(rows));
  std::erase_if(rows, [&](RowId row) {
    return !left.would_suit(right, row) || !right.would_suit(left, row) ||
           left.column.spelling(row) == right.column.spelling(row);
  });
  // Columns with one vocabulary each have strangers, and some of those meet in a row by chance.
  const double by_chance = static_cast<double>(on_left.size()) * static_cast<double>(on_right.size()) /
                           static_cast<double>(left.column.size);
  if (static_cast<double>(rows.size()) < least_ratio * by_chance) return;
  for (const RowId row : rows) {
    const Cell a{left.place.first, row, left.place.second}, b{right.place.first, row, right.place.second};
    findings.add(a, {.score = swap_score, .cause = Cause::swap, .witness = b});
    findings.add(b, {.score = swap_score, .cause = Cause::swap, .witness = a});
  }
}

}  // namespace

void find_swaps(Scene& scene, Findings& findings) {
  for (ir::RelationId relation = 0; relation < scene.program.relations.size(); ++relation) {
    if (!scene.holds_cells(relation)) continue;
    const Table& table = scene.table(relation);
    std::optional<Habits> previous;
    for (ColumnId id = 0; id < table.columns.size(); ++id) {
      scene.runtime.context.check_cancelled();
      if (!table.columns[id]) {
        previous.reset();
        continue;
      }
      Habits habits(*table.columns[id]);
      if (previous) {
        find_between({{relation, id - 1}, *table.columns[id - 1], *previous},
                     {{relation, id}, *table.columns[id], habits}, findings);
      }
      previous = std::move(habits);
    }
  }
}

}  // namespace limno::blame
