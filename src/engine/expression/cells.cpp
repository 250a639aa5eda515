#include "engine/expression/cells.h"

#include <array>
#include <charconv>

#include "engine/expression/simd.h"

namespace limno::expression {
namespace {

template <typename To, typename From>
const To* gather(const From* values, Positions rows, std::size_t size) {
  To* const out = scratch<To>(size);
  if (rows.list == nullptr) {
    std::transform(values + rows.first, values + rows.first + size, out,
                   [](From value) { return static_cast<To>(value); });
  } else {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < size; ++i) out[i] = static_cast<To>(values[rows.list[i]]);
  }
  return out;
}

template <typename T>
const T* read(const T* values, Positions rows, std::size_t size) {
  return rows.list == nullptr ? values + rows.first : gather<T>(values, rows, size);
}

const void* read_ints(const IntVector& ints, Positions rows, std::size_t size, unsigned width) {
  return ints.visit([&]<typename T>(const T* values) -> const void* {
    if (width == sizeof(T)) return read(values, rows, size);
    if (width == sizeof(Int128)) return gather<Int128>(values, rows, size);
    if (width == sizeof(std::int64_t) && rows.list != nullptr) return gather<std::int64_t>(values, rows, size);
    void* const out = scratch_bytes(size * width);
    simd::convert(read(values, rows, size), sizeof(T), size, out, width);
    return out;
  });
}

// A vector with no data yet. Most batches of a column with a few nulls have none, and go on without states.
Vector read_states(const Column& column, Positions rows, std::size_t size) {
  if (column.states.empty()) return {};
  const State* const states = read(column.states.data(), rows, size);
  if (!in_state(states, size, State::null, State::spoilt).any()) return {};
  if (column.misfits == 0) return {.states = states};
  auto* const spellings = scratch<std::string_view>(size);
  in_state(states, size, State::misfit).for_each([&](std::size_t i) {
    spellings[i] = (*column.spellings)[static_cast<std::size_t>(column.spelling_codes[rows[i]])];
  });
  return {.states = states, .spellings = spellings};
}

const std::string_view* read_texts(const Column& column, Positions rows, std::size_t size) {
  auto* const texts = scratch<std::string_view>(size);
  const Dictionary& dictionary = *column.dictionary;
  column.ints.visit([&](const auto* codes) {
    for (std::size_t i = 0; i < size; ++i) texts[i] = dictionary[static_cast<std::size_t>(codes[rows[i]])];
  });
  return texts;
}

Bounds bounds_of(const Column& column) { return {column.ints.min(), column.ints.max()}; }

Vector read_cells(const Column& column, Positions rows, std::size_t size) {
  Vector vector = read_states(column, rows, size);
  if (column.type.kind == Kind::text) {
    vector.data = read_texts(column, rows, size);
  } else if (column.type.kind == Kind::floating) {
    vector.data = read(column.reals.data(), rows, size);
  } else {
    vector.width = bounds_of(column).narrow() ? sizeof(std::int64_t) : sizeof(Int128);
    vector.data = read_ints(column.ints, rows, size, vector.width);
  }
  return vector;
}

Vector read_written(const Column& column, Positions rows, std::size_t size) {
  const Vector values = read_cells(column, rows, size);
  auto* const texts = scratch<std::string_view>(size);
  auto* const states = scratch<State>(size);
  std::string spelling;
  for (std::size_t i = 0; i < size; ++i) {
    states[i] = values.state(i) == State::misfit ? State::value : values.state(i);
    const Int128 code = column.spelling_codes.empty() ? -1 : column.spelling_codes[rows[i]];
    if (states[i] != State::value) {
      texts[i] = {};
    } else if (code >= 0) {
      texts[i] = (*column.spellings)[static_cast<std::size_t>(code)];
    } else if (column.places.empty() && !column.style) {
      texts[i] = spell(values, column.type, i);
    } else {
      spelling.clear();
      column.append_spelling(spelling, rows[i]);
      texts[i] = scratch_copy(spelling);
    }
  }
  return {.data = texts, .states = values.states == nullptr ? nullptr : states};
}

Vector read_reread(const Column& column, Positions rows, std::size_t size) {
  const RowId* const codes = column.ints.visit([&](const auto* all) { return gather<RowId>(all, rows, size); });
  Vector vector = read_cells(*column.reread, {.list = codes}, size);
  const Vector own = read_states(column, rows, size);
  if (own.states == nullptr) return vector;
  auto* const states = scratch<State>(size);
  auto* const spellings = scratch<std::string_view>(size);
  for (std::size_t i = 0; i < size; ++i) {
    const Vector& deciding = own.states[i] == State::value ? vector : own;
    states[i] = deciding.state(i);
    if (states[i] == State::misfit) spellings[i] = deciding.spellings[i];
  }
  vector.states = states;
  vector.spellings = spellings;
  return vector;
}

}  // namespace

Cells cells_of(ColumnPtr column, ir::VarId var) {
  return {std::move(column), [var](const Batch& batch) { return batch.rows(var); }};
}

NodePtr cell_node(const Cells& cells) {
  return make_node(
      {.type = cells.column->type,
       .bounds = bounds_of(*cells.column),
       .run = [cells](const Batch& batch) { return read_cells(*cells.column, cells.rows(batch), batch.size); },
       .cells = cells});
}

NodePtr written_node(const Cells& cells) {
  if (cells.column->type.kind == Kind::text && cells.column->spelling_codes.empty()) return cell_node(cells);
  return make_node({.type = {Kind::text}, .cost = text_cost, .run = [cells](const Batch& batch) {
                      return read_written(*cells.column, cells.rows(batch), batch.size);
                    }});
}

NodePtr reread_node(const Cells& cells) {
  const Column& reread = *cells.column->reread;
  return make_node(
      {.type = reread.type, .bounds = bounds_of(reread), .cost = 2 * gather_cost, .run = [cells](const Batch& batch) {
         return read_reread(*cells.column, cells.rows(batch), batch.size);
       }});
}

NodePtr row_node(ir::VarId var, std::size_t rows) {
  const auto run = [var](const Batch& batch) -> Vector {
    const Positions positions = batch.rows(var);
    auto* const out = scratch<std::int64_t>(batch.size);
    if (positions.list != nullptr) {
      simd::convert(positions.list, sizeof(RowId), batch.size, out, sizeof(std::int64_t));
    } else {
      for (std::size_t i = 0; i < batch.size; ++i) out[i] = static_cast<std::int64_t>(positions.first + i);
    }
    return {.data = out};
  };
  return make_node({.type = {Kind::integer}, .bounds = {0, std::max<std::size_t>(rows, 1) - 1}, .run = run});
}

NodePtr row_number_node(ir::VarId var, TablePtr table) {
  const auto run = [var, table = std::move(table)](const Batch& batch) -> Vector {
    const Positions positions = batch.rows(var);
    auto* const out = scratch<std::int64_t>(batch.size);
    for (std::size_t i = 0; i < batch.size; ++i) {
      out[i] = table->origins.number(positions.list != nullptr ? positions.list[i] : positions.first + i);
    }
    return {.data = out};
  };
  return make_node({.type = {Kind::integer}, .bounds = {0, max_rows}, .run = run});
}

unsigned least_width(const Node& node) { return node.cells ? node.cells->column->ints.width() : sizeof(std::int64_t); }

Vector run_at_width(const Node& node, const Batch& batch, unsigned width) {
  if (!node.cells) return node.run(batch);
  const Positions rows = node.cells->rows(batch);
  Vector vector = read_states(*node.cells->column, rows, batch.size);
  vector.data = read_ints(node.cells->column->ints, rows, batch.size, width);
  vector.width = width;
  return vector;
}

std::string_view spell(const Vector& vector, Type type, std::size_t i) {
  if (type.kind == Kind::text) return vector.texts()[i];
  if (type.kind == Kind::integer && vector.width == sizeof(std::int64_t)) {
    std::array<char, 20> digits{};
    return scratch_copy(
        {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), vector.ints()[i]).ptr});
  }
  thread_local std::string text;
  text.clear();
  if (type.kind == Kind::floating) {
    append_float(text, vector.reals()[i]);
  } else {
    append_exact(text, type, vector.units(i));
  }
  return scratch_copy(text);
}

}  // namespace limno::expression
