#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "workspace/store.h"

// The steps of a review. Each is one record of the store, which is never changed: an undo is a step of its own.
namespace limno::review {

// As the public Decision::Action.
enum class Action : std::uint8_t { keep, edit, remove, confirm, reject };

// As Action.
constexpr std::array<std::string_view, 5> action_names{"keep", "edit", "delete", "confirm", "reject"};

struct WrittenCell {
  std::string column, text;
  bool is_null = false;

  bool operator==(const WrittenCell&) const = default;
};

struct RowName {
  std::string source;
  RowId number = 0;

  auto operator<=>(const RowName&) const = default;
};

// A decision with all that is needed to honour it and to undo it.
struct Entry {
  Action action = Action::keep;
  RowName row, other;  // `other` has no source unless it is a pair
  std::string column;  // empty for a row, triple or pair
  std::string file;
  std::uint64_t line = 0;
  RowId next_number = 0;            // of the source at the time, which tells the rows that came later
  std::vector<WrittenCell> before;  // the cell, or all of the row or triple; none for a pair
  std::vector<WrittenCell> after;   // the same cells, for an edit
  bool lapsed = false;              // its source was dropped since, or it is outdated; not stored
  bool outdated = false;            // a sync may have given its row another number; stored apart from the step
};

struct Step {
  std::uint64_t number = 0;  // from 1
  std::string time, note;
  std::uint64_t undoes = 0;  // then it has no entries
  std::vector<Entry> entries;
  std::uint64_t undone_by = 0;  // not stored

  bool stands() const { return undoes == 0 && undone_by == 0; }
};

// Oldest first. Throws Error for a record that is damaged or of a newer version.
std::vector<Step> load_steps(const Store& store);
void save_step(Store& store, const Step& step);
// For a source that is dropped: a later one of that name gives the same numbers to other rows.
void let_decisions_lapse(Store& store, const std::string& source);
// Stores which of its entries are outdated.
void save_outdated(Store& store, const Step& step);

WrittenCell written_cell(const Table& table, RowId row, ColumnId column);
// Whether the row has these cells now.
bool holds(const Table& table, RowId row, std::span<const WrittenCell> cells);

// "tax#17:city", as the command takes it.
std::string place_name(const RowName& row, std::string_view column = {});

}  // namespace limno::review
