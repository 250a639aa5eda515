#include "api/chased_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace limno {
namespace {

constexpr std::size_t rows_in_conflict = 4;

// The views are computed here and not by the chase, since their lineage is needed after it.
std::vector<TablePtr> tables_for(const ir::Mapping& mapping, std::vector<TablePtr> tables, const Context& context) {
  const ir::Program& program = mapping.program;
  tables.resize(program.relations.size());
  Engine engine(program, tables, context);
  std::vector<TablePtr> gathered(tables.size());
  for (const ir::Map& map : mapping.maps) {
    for (const ir::Atom& atom : map.left.atoms) {
      if (!program.relations[atom.relation].is_source()) gather_tables(engine, program, atom.relation, gathered);
    }
  }
  for (std::size_t id = 0; id < tables.size(); ++id) {
    if (gathered[id]) tables[id] = gathered[id];
  }
  return tables;
}

}  // namespace

ChasedRules::ChasedRules(const LoadedRules& loaded, const ChaseOptions& options, const Context& context, Report& report)
    : mapping_(*loaded.bound.mapping),
      context_(context),
      tables_(tables_for(mapping_, loaded.tables, context)),
      tracer_(tables_),
      chased_(warehouse::chase(mapping_, tables_, constants_, options.max_steps, context)) {
  if (!chased_.finished) {
    throw Error({.code = "too-many-steps",
                 .where = mapping_.cycle ? mapping_.cycle->where : SourceRange(),
                 .message = fmt::format("the maps were still making facts after {}",
                                        counted(options.max_steps.value_or(0), "step")),
                 .hint = mapping_.cycle ? "they have a cycle and may never stop; break it, or raise --max-steps"
                                        : "they are sure to stop, so leave out --max-steps"});
  }
  if (!options.core) return;
  minimal_ = warehouse::reduce_to_core(chased_.instance, mapping_, options.budget, context);
  if (!minimal_) report.remarks.emplace_back("a search ran out of its --budget, so some facts may be redundant");
}

const Schema& ChasedRules::schema(ir::TargetId target) const {
  return mapping_.program.relations[mapping_.targets[target].relation].schema;
}

const warehouse::UnknownNames& ChasedRules::unknown_names() {
  if (!unknown_names_) unknown_names_.emplace(chased_.instance);
  return *unknown_names_;
}

ShownCell ChasedRules::show(ir::TargetId target, ColumnId column, warehouse::Term term) {
  const Field& field = schema(target)[column];
  if (warehouse::is_unknown(term)) {
    return {field.name, unknown_names().name(warehouse::unknown_of(term)), field.type.kind, State::value, true};
  }
  const Value value = constants_.decode(term, field.type);
  return {field.name, to_text(value), field.type.kind, value.state};
}

ShownDerivation ChasedRules::show(const warehouse::Derivation& derivation, std::size_t most_rows) {
  ShownDerivation shown{.maps = derivation.maps, .more_rows = derivation.more_rows};
  std::vector<RowRef> listed;
  for (const RowRef& row : derivation.rows) {
    for (const RowRef source : tracer_.trace(row.relation, {&row.row, 1}, most_rows + 1)) {
      if (std::ranges::count(listed, source) > 0) continue;
      if (listed.size() == most_rows) {
        shown.more_rows = true;
        return shown;
      }
      listed.push_back(source);
      shown.rows.push_back(row_place(*tables_[source.relation], source.row));
    }
  }
  return shown;
}

ShownDerivation ChasedRules::behind(warehouse::FactRef fact, std::size_t most_rows) {
  const RowId origin = chased_.instance.targets[fact.target].origins[fact.row];
  return show(chased_.provenance->behind(fact.target, origin, most_rows), most_rows);
}

ShownConflict ChasedRules::show(const warehouse::SourceConflict& conflict) {
  const ir::Target& target = mapping_.targets[conflict.target];
  ShownConflict shown{.target = target.name,
                      .map = conflict.dependency,
                      .kept = show(conflict.target, conflict.column, conflict.kept),
                      .dropped = show(conflict.target, conflict.column, conflict.dropped),
                      .kept_from = show(conflict.kept_from, rows_in_conflict),
                      .dropped_from = show(conflict.dropped_from, rows_in_conflict)};
  for (std::size_t i = 0; i < conflict.key.size(); ++i) {
    shown.key.push_back(show(conflict.target, target.key[i], conflict.key[i]));
  }
  return shown;
}

std::vector<ShownConflict> ChasedRules::first_conflicts(std::size_t most) {
  std::vector<ShownConflict> shown;
  for (std::size_t i = 0; i < std::min(most, conflicts().size()); ++i) shown.push_back(show(conflicts()[i]));
  return shown;
}

std::uint64_t ChasedRules::write_master(const std::filesystem::path& path, const warehouse::MasterPlan& plan,
                                        Report& report) {
  for (const ir::TargetId target : plan.left_out) {
    report.remarks.push_back(fmt::format("the master table leaves out {}, which no map links to {}",
                                         mapping_.targets[target].name, plan.parts.front().name));
  }
  const warehouse::CellWriter writer(constants_, &unknown_names(), context_);
  return warehouse::write_master(path, plan, instance(), mapping_, writer, context_);
}

}  // namespace limno
