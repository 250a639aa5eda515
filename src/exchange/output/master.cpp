#include "exchange/output/master.h"

#include <algorithm>

#include "engine/join/key_coding.h"
#include "engine/join/key_index.h"
#include "exchange/term_column.h"
#include "io/table_writer.h"

namespace limno::warehouse {
namespace {

Operand operand_of(const Buffer<Term>& terms) { return {.column = term_column(terms), .size = terms.size()}; }

// The rows of a part for each row of its parent.
struct Partners {
  Buffer<RowId> first;
  std::shared_ptr<const KeyIndex> index;
};

Partners find_partners(const MasterPlan::Part& part, const Facts& parent, const Facts& own, Runtime& runtime) {
  if (parent.size == 0 || own.size == 0) return {.first = Buffer<RowId>::filled(parent.size, no_row)};
  std::vector<Equality> equalities;
  for (std::size_t i = 0; i < part.columns.size(); ++i) {
    equalities.push_back(
        {operand_of(parent.columns[part.parent_columns[i]]), operand_of(own.columns[part.columns[i]])});
  }
  const JoinKeys keys = code_equalities(equalities, parent.size, own.size, runtime);
  const auto index = KeyIndex::of(keys.right, parent.size, runtime);
  return {index->find_all(keys.left, runtime.context), index};
}

// Lists the rows of the joins as an odometer counts, so that memory does not grow with their number.
class MasterRows {
 public:
  MasterRows(const MasterPlan& plan, const Instance& core, const Context& context)
      : parts_(plan.parts), facts_(core.targets[parts_.front().target].size), current_(parts_.size()) {
    Runtime runtime{context};
    partners_.emplace_back();
    for (const MasterPlan::Part& part : std::span(parts_).subspan(1)) {
      partners_.push_back(
          find_partners(part, core.targets[parts_[part.parent].target], core.targets[part.target], runtime));
    }
    if (facts_ > 0) restart_after(0);
  }

  // For each part, its row in each of the next rows, or no_row. There are none at the end.
  std::vector<Buffer<RowId>> next_batch() {
    std::vector<Buffer<RowId>> rows(parts_.size());
    for (; current_.front() < facts_ && rows.front().size() < morsel_rows; advance()) {
      for (std::size_t part = 0; part < parts_.size(); ++part) rows[part].push_back(current_[part]);
    }
    return rows;
  }

 private:
  void restart_after(std::size_t part) {
    while (++part < parts_.size()) {
      const RowId parent = current_[parts_[part].parent];
      current_[part] = parent == no_row ? no_row : partners_[part].first[parent];
    }
  }

  void advance() {
    for (std::size_t part = parts_.size(); --part > 0;) {
      const RowId next = current_[part] == no_row ? no_row : partners_[part].index->next(current_[part]);
      if (next == no_row) continue;
      current_[part] = next;
      return restart_after(part);
    }
    if (++current_.front() < facts_) restart_after(0);
  }

  const std::vector<MasterPlan::Part>& parts_;
  std::size_t facts_;
  std::vector<Partners> partners_;
  std::vector<RowId> current_;
};

struct MasterColumn {
  std::size_t part = 0;
  std::span<const Term> terms;
  Type type;

  Buffer<Term> at(std::span<const RowId> rows) const {
    Buffer<Term> taken(rows.size());
    std::ranges::transform(rows, taken.begin(), [&](RowId row) { return row == no_row ? null_term : terms[row]; });
    return taken;
  }
};

}  // namespace

std::uint64_t write_master(const std::filesystem::path& path, const MasterPlan& plan, const Instance& core,
                           const ir::Mapping& mapping, const CellWriter& writer, const Context& context) {
  std::vector<MasterColumn> columns;
  std::vector<OutputColumn> header;
  for (std::size_t part = 0; part < plan.parts.size(); ++part) {
    const ir::TargetId target = plan.parts[part].target;
    const Schema& schema = mapping.program.relations[mapping.targets[target].relation].schema;
    for (ColumnId id = 0; id < schema.size(); ++id) {
      columns.push_back({part, core.targets[target].columns[id], schema[id].type});
      header.push_back(
          writer.describe({plan.parts[part].name + "." + schema[id].name, schema[id].type}, columns.back().terms));
    }
  }
  const auto file = open_table_writer(path, std::move(header), CellStyle::canonical, context);
  MasterRows joined(plan, core, context);
  std::uint64_t written = 0;
  for (auto rows = joined.next_batch(); !rows.front().empty(); rows = joined.next_batch()) {
    std::vector<ColumnPtr> batch(columns.size());
    parallel_for(context, columns.size(), [&](std::size_t i, unsigned) {
      batch[i] = writer.cells(columns[i].at(rows[columns[i].part]), columns[i].type);
    });
    file->write(batch);
    written += rows.front().size();
    context.progress("writing the master table", written, 0);
  }
  file->commit();
  return written;
}

}  // namespace limno::warehouse
