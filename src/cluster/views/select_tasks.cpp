#include "cluster/views/select_tasks.h"

#include <algorithm>
#include <map>

#include "cluster/pieces/deal_rows.h"
#include "cluster/pieces/recipe.h"
#include "cluster/pieces/relation.h"
#include "cluster/plan/received.h"
#include "cluster/views/trace_sources.h"
#include "engine/join/grouping.h"
#include "engine/lineage.h"
#include "engine/select.h"
#include "io/conform.h"

namespace limno::cluster {
namespace {

std::vector<Inputs> joins_of_blocks(const ir::Select& select, std::span<const Block> blocks, const Runtime& runtime) {
  std::vector<Inputs> joins;
  for (const Block& block : blocks) {
    Inputs& inputs = joins.emplace_back(inputs_of(select.from.atoms, runtime));
    for (std::size_t atom = 0; atom < inputs.size(); ++atom) {
      if (block.rows[atom]->size() < inputs[atom].size) inputs[atom] = inputs[atom].take(block.rows[atom]);
    }
  }
  return joins;
}

// The id of the row that each draft's first answer has for that atom, or 0 if the select has fewer atoms.
ColumnPtr first_ids(const Table& rows, const ir::Select& select, std::size_t atom, GlobalId offset,
                    const Received& received) {
  auto ids = Buffer<std::int64_t>::filled(rows.rows, static_cast<std::int64_t>(offset));
  if (atom < select.from.atoms.size()) {
    const Piece& piece = received.piece(select.from.atoms[atom].relation);
    for (RowId row = 0; row < rows.rows; ++row) {
      ids[row] += static_cast<std::int64_t>(piece.id(rows.lineage->of(row)[atom].row));
    }
  }
  return share(
      {.type = {Kind::integer}, .size = rows.rows, .ints = IntVector::copy_of(std::span<const std::int64_t>(ids))});
}

// Whether a text column has what it mostly is must follow from the schema alone, since pieces are stacked.
ColumnPtr as_in_schema(const ColumnPtr& column, const Field& field) {
  if (field.mostly.has_value() == (column->reread != nullptr)) return column;
  if (field.mostly) return column->nulls == column->size ? null_column(field, column->size) : column;
  Column plain = column->take(rows_below(column->size));
  plain.reread = nullptr;
  return share(std::move(plain));
}

std::optional<Piece> draft_select(const ir::Select& select, const SelectOrder& order, const ViewLayout& layout,
                                  const Received& received, Runtime& runtime) {
  const std::vector<Block> blocks = received.blocks(order.query);
  if (blocks.empty()) return std::nullopt;
  Table rows = compute_select(select, joins_of_blocks(select, blocks, runtime), runtime);
  // The one group of a select with no keys is the driver's to make, if no partition has an answer.
  if (rows.rows == 0 || (rows.lineage->rows.empty() && !select.from.atoms.empty())) return std::nullopt;

  rows.schema = layout.shapes[layout.view].schema;
  for (ColumnId id = 0; id < layout.width; ++id) rows.columns[id] = as_in_schema(rows.columns[id], rows.schema[id]);
  for (std::size_t atom = 0; rows.columns.size() < rows.schema.size(); ++atom) {
    rows.columns.push_back(
        first_ids(rows, select, atom, atom == 0 ? layout.first_positions[order.query] : 0, received));
  }
  std::vector<Piece> behind;
  rows.lineage =
      layout.traced ? trace_sources(*rows.lineage, select, received, behind, runtime.context) : no_lineage(rows.rows);
  Piece drafts = piece_of(std::make_shared<const Table>(std::move(rows)));
  drafts.behind = std::move(behind);
  return drafts;
}

void deal_to_portions(const Piece& drafts, const ViewLayout& layout, TaskOutput& output) {
  const IntVector& positions = drafts.table->columns[layout.width]->ints;
  const auto portion_of_row = [&](RowId row) {
    if (layout.keeps_order) return static_cast<std::uint32_t>(positions[row] * layout.partitions / layout.positions);
    return row % layout.partitions;
  };
  deal_rows(drafts, layout.partitions, portion_of_row, output);
}

Piece sorted_drafts(std::span<const std::string_view> records, const ViewLayout& layout, const Context& context) {
  std::vector<Piece> pieces;
  for (const std::string_view bytes : records) pieces.push_back(decode_piece(bytes, layout.shapes, layout.view));
  Piece drafts = append(pieces, context);
  pieces.clear();

  const auto keys = std::span(drafts.table->columns).subspan(layout.width);
  struct Entry {
    std::uint64_t position;
    RowId row;
  };
  Buffer<Entry> entries(drafts.rows());
  for (RowId row = 0; row < entries.size(); ++row) entries[row] = {static_cast<std::uint64_t>(keys[0]->ints[row]), row};
  const auto precedes = [&](const Entry& a, const Entry& b) {
    if (a.position != b.position) return a.position < b.position;
    for (const ColumnPtr& key : keys.subspan(1)) {
      if (key->ints[a.row] != key->ints[b.row]) return key->ints[a.row] < key->ints[b.row];
    }
    return a.row < b.row;
  };
  if (!std::ranges::is_sorted(entries, precedes)) {
    std::ranges::sort(entries, precedes);
    Buffer<RowId> order(entries.size());
    std::ranges::transform(entries, order.begin(), &Entry::row);
    drafts = take(drafts, order);
  }
  return renumbered(std::move(drafts), ids_from(0, entries.size()));
}

std::vector<ColumnPtr> own_columns(const Piece& drafts, const ViewLayout& layout) {
  return {drafts.table->columns.begin(), drafts.table->columns.begin() + layout.width};
}

}  // namespace

void draft_view_rows(Task& task) {
  const auto layout = task.arguments.get<ViewLayout>();
  const Received received(task.arguments.get<std::string_view>(), task.input.records, task.context);
  const auto orders = task.arguments.get<std::vector<SelectOrder>>();
  const auto recipe = task.arguments.get<std::string_view>();
  const auto rebuilt = recipe.empty() ? nullptr : rebuild_program(recipe, task.context);
  Runtime runtime{task.context, {}, received.tables()};
  for (const SelectOrder& order : orders) {
    const ir::Select select = received.settled(
        order.query, order.select ? *order.select : rebuilt->program().relations[layout.view].selects[order.query]);
    const std::optional<Piece> drafts = draft_select(select, order, layout, received, runtime);
    if (drafts && order.distinct_with) {
      const std::int64_t first_key = std::int64_t{layout.partitions} * (*order.distinct_with + 1);
      deal_alike_rows(*drafts, layout.width, layout.partitions, task.output, first_key);
    } else if (drafts) {
      deal_to_portions(*drafts, layout, task.output);
    }
  }
}

void drop_repeated_drafts(Task& task) {
  const auto layout = task.arguments.get<ViewLayout>();
  std::map<std::int64_t, std::vector<std::string_view>> distinct;
  for (const RecordView& record : task.input.records) {
    if (record.key < layout.partitions) {
      task.output.record(record.key, std::string(record.bytes));
    } else {
      distinct[record.key].push_back(record.bytes);
    }
  }
  for (const auto& [key, records] : distinct) {
    const Piece drafts = sorted_drafts(records, layout, task.context);
    Runtime runtime{task.context};
    const Grouping alike = group_rows(own_columns(drafts, layout), drafts.rows(), runtime);
    deal_to_portions(take(drafts, alike.first_items), layout, task.output);
  }
}

void arrange_view_rows(Task& task) {
  const auto layout = task.arguments.get<ViewLayout>();
  const auto portion = static_cast<std::uint32_t>(task.input.records.front().key);
  const Piece drafts = sorted_drafts(bytes_of(task.input.records), layout, task.context);
  encode_portion(with_columns(drafts, own_columns(drafts, layout)), portion,
                 [&](std::string bytes) { task.output.record(layout.view, std::move(bytes)); });

  ViewSurvey survey{portion, drafts.rows()};
  const IntVector& positions = drafts.table->columns[layout.width]->ints;
  for (std::size_t row = 0, next = 0; row < drafts.rows() && next < layout.first_positions.size(); ++row) {
    if (positions[row] < layout.first_positions[next]) continue;
    while (next < layout.first_positions.size() && positions[row] >= layout.first_positions[next]) ++next;
    survey.selects.push_back(static_cast<std::uint32_t>(next - 1));
  }
  task.output.record(first_survey_key, to_wire(survey));
}

}  // namespace limno::cluster
