#include "api/offered_columns.h"

#include <algorithm>
#include <numeric>

#include "discover/rule_text.h"
#include "discover/sample.h"
#include "report/json_objects.h"

namespace limno {
namespace {

constexpr std::size_t offered_values = 30;

OfferedColumn offer_column(const Table& table, ColumnId column, const discovery::CodedColumn& coded) {
  OfferedColumn offered{.field = table.schema[column], .nulls = coded.nulls, .distinct = coded.distinct()};
  if (coded.distinct() == 0) return offered;
  const auto text_at = [&](RowId row) { return to_text(table.columns[column]->value(row)); };
  offered.min = text_at(coded.examples.front());
  offered.max = text_at(coded.examples.back());
  std::vector<std::size_t> codes(coded.distinct());
  std::iota(codes.begin(), codes.end(), 0);
  const auto last = codes.begin() + static_cast<std::ptrdiff_t>(std::min(codes.size(), offered_values));
  std::ranges::partial_sort(codes, last, {}, [&](std::size_t code) { return std::pair(~coded.counts[code], code); });
  for (const std::size_t code : std::span(codes.begin(), last)) {
    const RowId row = coded.examples[code];
    offered.common.push_back({text_at(row), discovery::constant_text(table, column, row), coded.counts[code]});
  }
  return offered;
}

}  // namespace

std::vector<OfferedColumn> offer_columns(const Table& table, const Context& context) {
  std::vector<RowId> rows(table.rows);
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<OfferedColumn> columns(table.schema.size());
  parallel_for(context, columns.size(), [&](std::size_t task, unsigned /*worker*/) {
    const auto column = static_cast<ColumnId>(task);
    columns[column] = offer_column(table, column, discovery::code_column(table, column, rows, {}));
  });
  return columns;
}

void write_offered_columns(JsonWriter& out, const std::vector<OfferedColumn>& columns) {
  write_objects(out, "columns", columns, [&](const OfferedColumn& column) {
    const Field& field = column.field;
    out.field("name", field.name).field("quoted", quote_column(field.name)).field("type", kind_name(field.type.kind));
    out.field("nulls", column.nulls).field("distinct", column.distinct);
    out.field("min", column.min).field("max", column.max);
    write_objects(out, "common", column.common, [&](const OfferedColumn::Common& common) {
      out.field("value", common.value).field("literal", common.literal).field("count", common.count);
    });
  });
}

}  // namespace limno
