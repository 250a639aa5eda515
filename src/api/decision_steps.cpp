#include "api/decision_steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "io/rdf/line_chunk.h"
#include "workspace/decisions_draft.h"
#include "workspace/fold_edits.h"
#include "workspace/row_picks.h"
#include "workspace/widen.h"

namespace limno::review {
namespace {

[[noreturn]] void refuse_step(std::string code, std::string message, std::string hint) {
  throw Error({.code = std::move(code), .message = std::move(message), .hint = std::move(hint)});
}

struct FoundRow {
  const Workspace::Source& source;
  RowName name;
  TablePtr table;  // of that row alone
};

FoundRow find_row(const Workspace& workspace, const std::string& source_name, std::uint64_t row) {
  const Workspace::Source* const source = find_source(workspace, source_name);
  if (source == nullptr) throw Error(unknown_source_error(workspace, fmt::format("row {}", row), source_name));
  const RowId end = workspace.rows(source->relation).next_number();
  if (row == 0 || row > end) {
    refuse_step(
        "unknown-row", fmt::format("{} has no row {}", source->name, row),
        fmt::format("its rows go from 1 to {}; `limno suspects DIR --format json` gives each suspect's \"row\"", end));
  }
  const RowName name{source->name, static_cast<RowId>(row - 1)};
  const TablePtr table = take_rows(workspace, *source, {&name.number, 1});
  if (table->rows == 0) {
    refuse_step("deleted-row", place_name(name) + " has been deleted",
                "if a decision deleted it, undo that step first");
  }
  return {*source, name, table};
}

ColumnId find_column(const FoundRow& row, const std::string& name) {
  if (row.table->graph) {
    refuse_step("bad-decision", fmt::format("{} is a triple, which has no cells", place_name(row.name)),
                "leave out the column");
  }
  const Schema& schema = row.source.schema;
  if (const auto exact = std::ranges::find(schema, name, &Field::name); exact != schema.end())
    return exact - schema.begin();
  if (const std::vector<ColumnId> found = find_columns(schema, name); found.size() == 1) return found[0];
  std::vector<std::string> names;
  for (const Field& field : schema) names.push_back(field.name);
  const std::string nearest = suggest_nearest(name, names);
  refuse_step("unknown-column", fmt::format("{} has no column '{}'", row.source.name, printable(name)),
              nearest.empty() ? "name the column as the source does" : nearest);
}

// In its canonical spelling.
std::string read_object(const Workspace& workspace, const FoundRow& row, const std::string& text) {
  const auto line = Buffer<char>::copy_of(fmt::format("<urn:s> <urn:p> {} .\n", text));
  rdf::GraphBuilder graph(row.source.name, rdf::blank_scope(row.source.name, 0, 1));
  graph.read_as_change(workspace.store().commits());
  const rdf::TurtleSettings settings{row.source.name, row.source.spec.options.base.value_or(""), false};
  const LoadedFile read = rdf::read_line_chunk({line.data(), line.size()}, settings, graph.stretch(1)).content;
  const auto& blocks = read.graph->blocks;
  if (!read.broken.empty() || blocks.size() != 1 || blocks[0].statements.size() != 1 ||
      !(*blocks[0].graphs)[blocks[0].statements[0].graph].empty()) {
    refuse_step("bad-value", fmt::format("{}: '{}' is not an RDF term", place_name(row.name), printable(text)),
                R"(write it as in N-Triples: <http://example.org/a>, "Paris"@fr)");
  }
  return std::string((*blocks[0].nodes)[blocks[0].statements[0].object]);
}

Entry entry_for(const Workspace& workspace, const Decision& decision) {
  const auto action = static_cast<Action>(decision.action);
  const FoundRow row = find_row(workspace, decision.source, decision.row);
  const Table& table = *row.table;
  Entry entry{.action = action,
              .row = row.name,
              .file = table.origins.file(0),
              .line = table.origins.line(0).value_or(0),
              .next_number = workspace.rows(row.source.relation).next_number()};
  if (action == Action::confirm || action == Action::reject) {
    const std::string& other = decision.other_source.empty() ? row.source.name : decision.other_source;
    entry.other = find_row(workspace, other, decision.other_row).name;
    if (entry.other == entry.row)
      refuse_step("bad-decision", place_name(entry.row) + " is no pair with itself", "name two rows");
    return entry;
  }

  std::optional<ColumnId> column;
  if (!decision.column.empty()) {
    column = find_column(row, decision.column);
    entry.column = table.schema[*column].name;
    if (entry.action == Action::remove) entry.action = Action::edit;
  }
  for (const ColumnId id : column ? std::vector{*column} : every_column(table.schema))
    entry.before.push_back(written_cell(table, 0, id));
  const std::string place = place_name(entry.row, entry.column);
  if (!column && !table.graph) {
    if (entry.action != Action::edit && !decision.expected) return entry;
    refuse_step("bad-decision", place + " is a whole row, which has no one value",
                "name a column too, as in tax.csv:17:city");
  }
  const std::size_t changing = column ? 0 : object_column;
  const std::string& now = entry.before[changing].text;
  // Reports show a null as nothing, however the source marks it.
  const std::string_view shown = entry.before[changing].is_null ? std::string_view() : now;
  if (decision.expected && *decision.expected != now && *decision.expected != shown) {
    refuse_step("changed-since",
                fmt::format("{} is '{}' by now, not '{}'", place, printable(now), printable(*decision.expected)),
                "look at it again");
  }
  if (entry.action != Action::edit) return entry;
  entry.after = entry.before;
  WrittenCell& cell = entry.after[changing];
  cell.text = action == Action::remove ? "" : column ? decision.value : read_object(workspace, row, decision.value);
  cell.is_null = cell.text.empty();
  return entry;
}

// The order of a step's decisions never matters.
void refuse_clashes(std::span<const Entry> entries) {
  std::set<std::tuple<RowName, RowName, std::string>> places;
  std::set<RowName> removed;
  for (const Entry& entry : entries) {
    if (entry.action == Action::remove) removed.insert(entry.row);
  }
  for (const Entry& entry : entries) {
    const auto [first, second] = std::minmax(entry.row, entry.other);
    const bool is_lost = (entry.action == Action::keep || entry.action == Action::edit) && removed.contains(entry.row);
    if (places.emplace(first, second, entry.column).second && !is_lost) continue;
    refuse_step("bad-decision", fmt::format("the step has two decisions for {}", place_name(entry.row, entry.column)),
                "leave one of them out");
  }
}

const Step& step_to_undo(std::span<const Step> steps, std::uint64_t wanted) {
  const std::string hint = "`limno decide DIR history` lists the steps";
  if (wanted == 0) {
    for (const Step& step : std::views::reverse(steps)) {
      if (step.stands()) return step;
    }
    refuse_step("unknown-step", "there is nothing to undo", hint);
  }
  if (wanted > steps.size()) refuse_step("unknown-step", fmt::format("there is no step {}", wanted), hint);
  const Step& step = steps[wanted - 1];
  if (step.undoes != 0)
    refuse_step("unknown-step", fmt::format("step {} is an undo", wanted), "make the decision again");
  if (step.undone_by != 0)
    refuse_step("unknown-step", fmt::format("step {} was undone by step {}", wanted, step.undone_by), hint);
  return step;
}

// What keeps an edit or a deletion from being undone, if anything does.
std::optional<std::string> change_since(const Workspace& workspace, const Entry& entry) {
  const Workspace::Source* const source = find_source(workspace, entry.row.source);
  if (entry.outdated) return "is of a row that its file has changed or dropped since";
  if (source == nullptr || entry.lapsed) return "is of a source that has been dropped since";
  const TablePtr now = take_rows(workspace, *source, {&entry.row.number, 1});
  if (entry.action == Action::remove) return now->rows > 0 ? std::optional("has come back since") : std::nullopt;
  if (now->rows == 0) return "has been deleted since";
  return holds(*now, 0, entry.after) ? std::nullopt : std::optional("has changed since");
}

// For an entry that cannot be undone.
std::string undo_hint(const Entry& entry, std::span<const Step> later) {
  if (entry.outdated) return "make a new decision; with a `key` on the source, decisions follow a row that changes";
  const auto changes_it = [&](const Entry& other) {
    return !other.lapsed && other.row == entry.row &&
           (other.action == Action::remove || (other.action == Action::edit && other.column == entry.column));
  };
  const auto is_in_the_way = [&](const Step& step) {
    return step.stands() && std::ranges::any_of(step.entries, changes_it);
  };
  if (!entry.lapsed && std::ranges::any_of(later, is_in_the_way))
    return "undo the later step first, or make a new decision";
  return "an update or a sync did that, so make a new decision";
}

}  // namespace

Changes plan_decisions(Workspace& workspace, std::span<const Decision> decisions, Step& step, const Context& context) {
  Draft draft(workspace, context);
  for (const Decision& decision : decisions) {
    context.check_cancelled();
    const Entry& entry = step.entries.emplace_back(entry_for(workspace, decision));
    if (entry.action == Action::edit) draft.set(entry.row, entry.after, false);
    if (entry.action == Action::remove) draft.remove(entry.row);
  }
  refuse_clashes(step.entries);
  Changes changes = std::move(draft).finish();
  // As it was stored, which may be trimmed.
  for (Entry& entry : step.entries) {
    if (entry.action != Action::edit || entry.column.empty()) continue;
    const Table& added = *changes[find_source(workspace, entry.row.source)->relation].added;
    const auto column = std::ranges::find(added.schema, entry.column, &Field::name) - added.schema.begin();
    entry.after = {written_cell(added, place_of_number(added, entry.row.number), column)};
  }
  return changes;
}

Changes plan_undo(Workspace& workspace, std::span<const Step> earlier, std::uint64_t wanted, Step& step,
                  const Context& context) {
  const Step& undone = step_to_undo(earlier, wanted);
  step.undoes = undone.number;
  Draft draft(workspace, context);
  for (const Entry& entry : undone.entries) {
    context.check_cancelled();
    if (entry.action != Action::edit && entry.action != Action::remove) continue;
    if (const auto change = change_since(workspace, entry)) {
      refuse_step(
          "changed-since",
          fmt::format("step {} cannot be undone: {} {}", undone.number, place_name(entry.row, entry.column), *change),
          undo_hint(entry, earlier.subspan(undone.number)));
    }
    entry.action == Action::edit ? draft.set(entry.row, entry.before, true) : draft.restore(entry);
  }
  return std::move(draft).finish();
}

}  // namespace limno::review
