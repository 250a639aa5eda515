#include "cluster/pieces/revision.h"

#include <algorithm>

#include "cluster/pieces/encoding.h"
#include "cluster/pieces/survey.h"
#include "io/assemble_column.h"
#include "table/type_cells.h"

namespace limno::cluster {
namespace {

TypeOptions options_of_order(const Revision::Order& order, const TypeOptions& asked) {
  TypeOptions options = options_for(order.method, asked);
  if (!order.agreed) return options;
  const TextReader& reader = order.agreed->reading;
  options.decimal_mark = reader.decimal_mark;
  options.day_order = reader.day_order;
  options.frozen = FrozenType{.type = reader.type, .mostly = order.agreed->mostly, .keeps_scale = true};
  return options;
}

}  // namespace

std::string revision_task(const SourceSpec& spec, const Revision& revision, std::int64_t survey_key,
                          const std::vector<Shape>& shapes) {
  return make_task("revise-portions", spec, revision, survey_key, shapes);
}

std::vector<RevisedCells> revised_cells(std::span<const Record> records) {
  std::vector<RevisedCells> all;
  for (const Record& record : records) all.push_back(from_wire<RevisedCells>(record.bytes));
  return all;
}

void revise_portions(Task& task) {
  const auto spec = task.arguments.get<SourceSpec>();
  const auto revision = task.arguments.get<Revision>();
  const auto survey_key = task.arguments.get<std::int64_t>();
  const auto shapes = task.arguments.get<std::vector<Shape>>();
  const std::vector<TypeOptions> asked = options_of_columns(spec, revision.schema);
  const bool gives_pieces = revision.orders.front().agreed.has_value();

  for (const RecordView& record : task.input.records) {
    const std::uint32_t portion = portion_of(record.bytes);
    const auto orders = std::ranges::equal_range(revision.orders, portion, {}, &Revision::Order::portion);
    // A portion that is no longer what it was is refused where it is decoded.
    if (orders.empty() || orders.front().digest != digest_of(record.bytes)) {
      if (gives_pieces) task.output.record(record.key, std::string(record.bytes));
      continue;
    }
    const Piece piece = decode_portion(record.bytes, shapes);
    std::vector<ColumnPtr> columns = piece.table->columns;
    for (const Revision::Order& order : orders) {
      CellStore store(options_of_order(order, asked[order.column]), task.context.threads);
      TypedColumn typed = type_cells(store, store.add(*columns[order.own_column], task.context), false, task.context);
      RevisedCells revised{.order = static_cast<std::uint32_t>(&order - revision.orders.data()),
                           .first_row = piece.id(0),
                           .clean_ups = typed.clean_ups};
      if (gives_pieces) {
        revised.odd_cells = find_odd_cells(
            typed.column, [&](RowId row) { return CellPlace{.row = piece.id(row), .line = piece.line(row)}; });
      } else {
        revised.tally = tally_column(typed.column, store.options());
      }
      task.output.record(survey_key, to_wire(revised));
      columns[order.own_column] = share(std::move(typed.column));
    }
    if (!gives_pieces) continue;
    encode_portion(
        with_columns(piece, std::move(columns)), portion,
        [&](std::string bytes) { task.output.record(record.key, std::move(bytes)); }, orders.front().digest);
  }
}

}  // namespace limno::cluster
