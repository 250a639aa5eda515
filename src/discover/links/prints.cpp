#include "discover/links/prints.h"

#include <algorithm>
#include <bit>

#include "discover/sample.h"

namespace limno::discovery::links {
namespace {

Print mixed(std::uint64_t bits) { return std::max<Print>(Random(bits).next(), 1); }

// FNV-1a, which unlike std::hash is the same on every platform.
Print print_of_text(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;
  return mixed(hash);
}

}  // namespace

Print print_of_integer(Int128 number) {
  std::string digits;
  append_exact(digits, {Kind::integer}, number);
  return print_of_text(digits);
}

Print print_of(const Column& column, RowId row) {
  const State state = column.state(row);
  if (state == State::null) return no_print;
  if (state != State::value) return print_of_text(column.spelling(row));
  switch (column.type.kind) {
    case Kind::text:
      return print_of_text((*column.dictionary)[static_cast<std::size_t>(column.ints[row])]);
    case Kind::integer:
      return print_of_integer(column.ints[row]);
    case Kind::floating:
      return mixed(std::bit_cast<std::uint64_t>(column.reals[row]));
    default:
      return print_of_text(to_text(column.value(row)));
  }
}

Print combine(Print left, Print right) {
  return left == no_print || right == no_print ? no_print : mixed(left + std::rotl(right, 21));
}

Print print_of(const Table& table, std::span<const ColumnId> columns, RowId row) {
  Print print = print_of(*table.columns[columns[0]], row);
  for (const ColumnId column : columns.subspan(1)) print = combine(print, print_of(*table.columns[column], row));
  return print;
}

RowsByPrint::RowsByPrint(const Table& table, std::span<const ColumnId> columns)
    : slots_(std::bit_ceil(table.rows + table.rows / 2 + 1)) {
  for (RowId row = 0; row < table.rows; ++row) {
    const Print print = print_of(table, columns, row);
    if (print == no_print) continue;
    ++filled_;
    Slot& slot = slots_[slot_of(print)];
    if (slot.print != no_print) continue;
    slot = {print, row};
    ++distinct_;
  }
}

std::size_t RowsByPrint::slot_of(Print print) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = print & mask;
  while (slots_[slot].print != no_print && slots_[slot].print != print) slot = (slot + 1) & mask;
  return slot;
}

}  // namespace limno::discovery::links
