#include "table/lineage.h"

#include <algorithm>
#include <memory>

namespace limno {

void Origins::start_file(RowId first_row, std::string name) {
  files_.push_back({first_row, std::move(name)});
  runs_.push_back({first_row, 0});
}

void Origins::mark_line(RowId row, std::uint64_t line) {
  if (!runs_.empty() && runs_.back().line != 0 && runs_.back().line + (row - runs_.back().first_row) == line) return;
  runs_.push_back({row, line});
}

const std::string& Origins::file(RowId row) const {
  static const std::string none;
  const auto after = std::ranges::upper_bound(files_, row, {}, &File::first_row);
  return after == files_.begin() ? none : std::prev(after)->name;
}

std::optional<std::uint64_t> Origins::line(RowId row) const {
  // Rows are mostly asked for in order, so the search starts where this thread's last one ended.
  thread_local std::size_t last = 0;
  constexpr std::size_t nearby = 4;
  std::span<const Run> range = runs_;
  if (last + nearby < range.size() && range[last].first_row <= row && row < range[last + nearby].first_row)
    range = range.subspan(last, nearby);
  const Run* after = std::to_address(std::ranges::upper_bound(range, row, {}, &Run::first_row));
  last = static_cast<std::size_t>(after - runs_.begin()) - (after == runs_.begin() ? 0 : 1);
  if (after == runs_.begin() || after[-1].line == 0) return std::nullopt;
  return after[-1].line + (row - after[-1].first_row);
}

}  // namespace limno
