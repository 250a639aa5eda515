#include "workspace/storage/rows.h"

#include "table/graph.h"
#include "workspace/storage/join_columns.h"

namespace limno::storage {
namespace {

// Rows `begin` up to `end` of a part, which follow one another in the result too.
struct Stride {
  std::uint32_t part;
  RowId begin, end;
};

Buffer<Stride> interleave(std::span<const RunRows> parts) {
  Buffer<Stride> strides;
  if (parts.size() == 1 && parts[0].dead.empty()) {
    if (!parts[0].numbers.empty()) strides.push_back({0, 0, static_cast<RowId>(parts[0].numbers.size())});
    return strides;
  }
  std::vector<RowId> next(parts.size());
  const auto is_dead = [&](std::size_t part, RowId row) { return !parts[part].dead.empty() && parts[part].dead[row]; };
  while (true) {
    RowId lowest = no_row, second = no_row;
    std::uint32_t best = 0;
    for (std::uint32_t part = 0; part < parts.size(); ++part) {
      const Buffer<RowId>& numbers = parts[part].numbers;
      while (next[part] < numbers.size() && is_dead(part, next[part])) ++next[part];
      const RowId number = next[part] < numbers.size() ? numbers[next[part]] : no_row;
      second = std::min(second, std::max(lowest, number));
      if (number < lowest) best = part;
      lowest = std::min(lowest, number);
    }
    if (lowest == no_row) return strides;
    const Buffer<RowId>& numbers = parts[best].numbers;
    RowId end = next[best] + 1;
    while (end < numbers.size() && numbers[end] < second && !is_dead(best, end)) ++end;
    strides.push_back({best, std::exchange(next[best], end), end});
  }
}

Origins join_origins(std::span<const RunRows> parts, std::span<const Stride> strides) {
  Origins origins;
  std::string_view file;
  OriginMark last;
  std::vector<std::size_t> current(parts.size());
  RowId start = 0;
  for (const Stride& stride : strides) {
    const RunRows& part = parts[stride.part];
    std::size_t& mark = current[stride.part];
    const auto following = [&] { return mark + 1 < part.marks.size() ? part.marks[mark + 1].first_row : no_row; };
    for (RowId row = stride.begin; row < stride.end && !part.marks.empty(); row = following()) {
      while (following() <= row) ++mark;
      const OriginMark here{.first_row = start + (row - stride.begin), .line = part.marks[mark].line_of(row)};
      if (const std::string_view name = (*part.files)[part.marks[mark].file]; name != file) {
        origins.start_file(here.first_row, std::string(name));
        file = name;
        last = {};
      }
      if (last.line_of(here.first_row) != here.line) origins.mark_line(here.first_row, here.line);
      last = here;
    }
    start += stride.end - stride.begin;
  }
  return origins;
}

Lineage join_lineage(std::span<const RunRows> parts, std::span<const Stride> strides) {
  Lineage joined;
  joined.offsets.push_back(0);
  for (const Stride& stride : strides) {
    const std::optional<Lineage>& own = parts[stride.part].lineage;
    for (RowId row = stride.begin; row < stride.end; ++row) {
      if (own) joined.rows.append(own->of(row));
      joined.offsets.push_back(joined.rows.size());
    }
  }
  return joined;
}

// Text columns that are to share a dictionary, and each other column alone.
std::vector<std::vector<ColumnId>> group_columns(const Table& shape, std::span<const RunRows> parts,
                                                 std::span<const ColumnId> columns) {
  const auto is_node = [&](ColumnId id) { return shape.graph && (id == subject_column || id == object_column); };
  const auto dictionary_of = [&](ColumnId id) -> const Dictionary* {
    const bool has_one = !parts.empty() && parts[0].columns[id] && shape.schema[id].type.kind == Kind::text;
    return has_one ? parts[0].columns[id]->dictionary.get() : nullptr;
  };
  std::vector<std::vector<ColumnId>> groups;
  for (const ColumnId id : columns) {
    const auto group = std::ranges::find_if(groups, [&](const std::vector<ColumnId>& ids) {
      if (is_node(id) || is_node(ids[0])) return is_node(id) && is_node(ids[0]);
      return dictionary_of(id) != nullptr && dictionary_of(id) == dictionary_of(ids[0]);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(id);
  }
  return groups;
}

}  // namespace

Table join_rows(const Table& shape, std::vector<RunRows> parts, std::span<const ColumnId> columns, bool with_origins,
                const Context& context) {
  const Buffer<Stride> strides = interleave(parts);
  Table table{.name = shape.name, .schema = shape.schema, .graph = shape.graph};
  table.columns.resize(shape.schema.size());
  for (const Stride& stride : strides) table.rows += stride.end - stride.begin;
  const bool is_whole = parts.size() == 1 && parts[0].dead.empty();
  if (with_origins) table.origins = join_origins(parts, strides);
  if (with_origins && shape.lineage) {
    table.lineage = is_whole && parts[0].lineage ? std::move(*parts[0].lineage) : join_lineage(parts, strides);
  }

  Scatter scatter{.rows = table.rows, .is_identity = is_whole};
  Buffer<RowId> numbers = is_whole ? std::move(parts[0].numbers) : Buffer<RowId>(table.rows);
  if (!is_whole) {
    for (const RunRows& part : parts) scatter.targets.push_back(Buffer<RowId>::filled(part.numbers.size(), no_row));
    RowId target = 0;
    for (const Stride& stride : strides) {
      for (RowId row = stride.begin; row < stride.end; ++row, ++target) {
        scatter.targets[stride.part][row] = target;
        numbers[target] = parts[stride.part].numbers[row];
      }
    }
  }
  table.origins.set_numbers(share(std::move(numbers)));

  for (const std::vector<ColumnId>& group : group_columns(shape, parts, columns)) {
    std::vector<ColumnParts> inputs;
    for (const ColumnId id : group) {
      if (std::ranges::count(inputs, &shape.schema[id], &ColumnParts::field) > 0) continue;
      inputs.push_back({.field = &shape.schema[id], .result = &table.columns[id]});
      for (RunRows& part : parts) inputs.back().parts.push_back(std::move(part.columns[id]));
    }
    if (!table.columns[group[0]]) join_columns(std::move(inputs), scatter, context);
  }
  return table;
}

}  // namespace limno::storage
