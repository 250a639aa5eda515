#include "workspace/recover_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "io/loans.h"
#include "io/reading.h"
#include "workspace/merge_rows.h"
#include "workspace/row_picks.h"
#include "workspace/survey.h"

namespace limno {
namespace {

class Recovery {
 public:
  Recovery(Workspace& workspace, const Workspace::Source& source, const Store::Damage& damage, const Context& context)
      : workspace_(workspace),
        source_(source),
        damage_(damage),
        context_(context),
        ledger_(load_ledger(workspace.store(), source.name)) {}

  RecoveredRows recover_source() {
    const StoredRelation& stored = workspace_.rows(source_.relation);
    std::vector<TablePtr> tables = {read_files()};
    Buffer<RowPick> picks;
    for (const StoredRun* run : stored.runs()) {
      tables.push_back(intact_rows(*run));
      pick_all(tables.back(), static_cast<std::uint32_t>(tables.size() - 1), picks);
    }
    auto is_settled = Buffer<bool>::zeroed(stored.next_number());
    for (const RowPick pick : picks) is_settled[pick.number] = true;
    const TablePtr aside =
        unless_damaged_too([&] { return set_aside_rows(workspace_.store(), source_.name, source_.schema, context_); });
    for (RowId row = 0; aside && row < aside->rows; ++row) is_settled[aside->origins.number(row)] = true;

    const std::size_t intact = picks.size();
    for (const RowPick pick : in_files_) {
      if (!std::exchange(is_settled[pick.number], true)) picks.push_back(pick);
    }
    std::uint64_t unreadable = 0;
    const LedgerFile* changed = nullptr;
    for (const LedgerFile* file : changed_) {
      Buffer<RowId> numbers;
      append_numbers(numbers, file->rows);
      const auto lost = std::ranges::count_if(numbers, [&](RowId number) { return !is_settled[number]; });
      unreadable += lost;
      if (lost > 0 && changed == nullptr) changed = file;
    }
    if (picks.size() < stored.rows()) refuse_loss(stored.rows() - picks.size() - unreadable, unreadable, changed);
    const std::string note = fmt::format("{}; {} read again from the source", damage_.error.message,
                                         counted(picks.size() - intact, "row was", "rows were"));
    const TablePtr rows = pick_rows(tables, std::move(picks), context_);
    return {rows ? rows : without_rows({.name = source_.name, .schema = source_.schema}), note};
  }

  RecoveredRows recover_set_aside() {
    const TablePtr files = read_files();
    if (!changed_.empty()) {
      refuse(fmt::format("what {} held of the rows that updates changed is lost, since it has changed too",
                         name_of(*changed_[0])),
             true);
    }
    const TablePtr stored = unless_damaged_too([&] { return workspace_.table(source_); });
    Buffer<RowPick> picks;
    for (const RowPick pick : in_files_) {
      const RowId place = place_of_number(*stored, pick.number);
      const auto is_alike = [&](const ColumnPtr& a, const ColumnPtr& b) {
        return are_written_alike(*a, pick.row, *b, place);
      };
      if (place == no_row || !std::ranges::equal(files->columns, stored->columns, is_alike)) picks.push_back(pick);
    }
    put_set_aside_rows(workspace_.store(), source_.name, pick_rows({&files, 1}, std::move(picks), context_));
    return {.note = damage_.error.message + "; it was made again from the source"};
  }

 private:
  std::string name_of(const LedgerFile& file) const {
    if (!file.name.empty()) return file.name;
    return is_lent(source_.spec.location) ? source_.spec.location : "the database";
  }

  [[noreturn]] void refuse(const std::string& loss, bool files_would_do) const {
    throw Error(
        {.code = "damaged-workspace",
         .message = fmt::format("{}; {}", damage_.error.message, loss),
         .hint = fmt::format("restore the workspace from a copy, {}or make a new one with `limno init` and give it "
                             "the updates again",
                             files_would_do ? "put the source back as it was last read and sync, " : "")});
  }

  [[noreturn]] void refuse_loss(std::uint64_t of_updates, std::uint64_t of_files, const LedgerFile* changed) const {
    std::string loss;
    if (of_updates > 0) loss = counted(of_updates, "row") + " that updates added or changed";
    if (of_files > 0) {
      loss += fmt::format("{}{} as last read from {}, which may have changed since", loss.empty() ? "" : ", and ",
                          counted(of_files, "row"), name_of(*changed));
    }
    refuse(fmt::format("{} has lost {}", source_.name, loss),
           of_updates == 0 && changed != nullptr && !changed->hash.empty());
  }

  // The rows and those that were set aside can each be had from the other and the files, but not both.
  TablePtr unless_damaged_too(const std::function<TablePtr()>& read) const {
    try {
      return read();
    } catch (const Error&) {
      const StoredRelation* const aside = workspace_.store().relation(set_aside_name(source_.name));
      refuse(fmt::format("{} has lost its updates, which changed or deleted {} of its files and may have added others",
                         source_.name, counted(aside != nullptr ? aside->rows() : 0, "row")),
             false);
    }
  }

  TablePtr intact_rows(const StoredRun& run) const {
    try {
      Buffer<RowId> places;
      for (RowId place = 0; place < run.rows(); ++place) {
        if (run.is_live(place)) places.push_back(place);
      }
      Table rows = run.take(places, every_column(source_.schema), true);
      rows.name = source_.name;
      rows.schema = source_.schema;
      if (const auto& graph = source_.spec.reading->graph) rows.graph = std::make_shared<const GraphFacts>(*graph);
      return std::make_shared<const Table>(std::move(rows));
    } catch (const Error&) {
      return nullptr;
    }
  }

  // Sorts the ledger's files into those whose rows can be had again, and the others.
  TablePtr read_files() {
    const SourceSpec spec = workspace_.spec(source_);
    const Survey survey = survey_files(spec, ledger_, context_);
    std::map<std::string_view, FileState> states;
    for (const Survey::File& file : survey.files) states[file.entry.name] = file.state;
    Source read = survey.files.empty() ? Source() : read_source(spec, {.all = true}, context_);
    std::map<std::string_view, std::pair<RowId, RowId>> extents;
    if (read.table && have_same_types(*read.reading, *spec.reading)) {
      const std::vector<Origins::File>& starts = read.table->origins.files();
      for (std::size_t i = 0; i < starts.size(); ++i)
        extents[starts[i].name] = {starts[i].first_row,
                                   i + 1 < starts.size() ? starts[i + 1].first_row : read.table->rows};
    }
    for (const LedgerFile& file : ledger_.files) {
      Buffer<RowId> numbers;
      append_numbers(numbers, file.rows);
      const auto [begin, end] = extents[file.name];
      const FileState state = states.contains(file.name) ? states[file.name] : FileState::rewritten;
      // Which file a triple is filed under depends on the others.
      const bool is_reliable = spec.reading->graph ? survey.finds_no_change() : state != FileState::rewritten;
      if (!is_reliable || (state == FileState::same ? end - begin != numbers.size() : end - begin < numbers.size())) {
        changed_.push_back(&file);
        continue;
      }
      for (RowId i = 0; i < numbers.size(); ++i) in_files_.push_back({numbers[i], 0, begin + i});
    }
    return read.table;
  }

  Workspace& workspace_;
  const Workspace::Source& source_;
  const Store::Damage& damage_;
  const Context& context_;
  Ledger ledger_;
  Buffer<RowPick> in_files_;
  std::vector<const LedgerFile*> changed_;
};

}  // namespace

RecoveredRows recover_rows(Workspace& workspace, const Workspace::Source& source, const Store::Damage& damage,
                           const Context& context) {
  Recovery recovery(workspace, source, damage, context);
  return damage.name == set_aside_name(source.name) ? recovery.recover_set_aside() : recovery.recover_source();
}

}  // namespace limno
