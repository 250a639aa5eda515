#include "workspace/ledger.h"

#include <algorithm>
#include <numeric>

#include "io/field_lines.h"
#include "workspace/row_picks.h"
#include "workspace/survey.h"

namespace limno {
namespace {

constexpr std::uint64_t format_version = 1;

std::string ledger_name(const std::string& source) { return "ledger/" + source; }
// All the ledger's numbers, which is all that an update needs of it.
std::string numbers_name(const std::string& source) { return "ledger-numbers/" + source; }

void append_runs(std::string& out, std::span<const NumberRun> runs) {
  append_field_line(out, {std::to_string(runs.size())});
  for (const NumberRun run : runs) append_field_line(out, {std::to_string(run.first), std::to_string(run.count)});
}

std::vector<NumberRun> parse_runs(FieldLines& lines) {
  std::vector<NumberRun> runs;
  for (std::uint64_t left = lines.number(); left > 0; --left)
    runs.push_back({static_cast<RowId>(lines.number(max_rows)), static_cast<RowId>(lines.number(max_rows))});
  return runs;
}

void append_run(std::vector<NumberRun>& runs, NumberRun run) {
  if (!runs.empty() && runs.back().first + runs.back().count == run.first) {
    runs.back().count += run.count;
  } else {
    runs.push_back(run);
  }
}

}  // namespace

void LedgerFile::add_row(RowId number) { append_run(rows, {number, 1}); }

LedgerFile& Ledger::file(const std::string& name) {
  const auto place = std::ranges::lower_bound(files, name, {}, &LedgerFile::name);
  return place != files.end() && place->name == name ? *place : *files.insert(place, {.name = name});
}

void Ledger::add_rows(const Table& table, std::span<const RowId> numbers) {
  const std::vector<Origins::File>& starts = table.origins.files();
  for (std::size_t i = 0, row = 0; i <= starts.size(); ++i) {
    const std::size_t end = i < starts.size() ? starts[i].first_row : table.rows;
    if (row == end) continue;
    LedgerFile& own = file(i == 0 ? "" : starts[i - 1].name);
    for (; row < end; ++row) {
      if (numbers.empty() || numbers[row] != no_row)
        own.add_row(numbers.empty() ? static_cast<RowId>(row) : numbers[row]);
    }
  }
}

std::vector<NumberRun> Ledger::all_rows() const {
  std::vector<NumberRun> runs;
  for (const LedgerFile& one : files) runs.insert(runs.end(), one.rows.begin(), one.rows.end());
  std::ranges::sort(runs, {}, &NumberRun::first);
  std::vector<NumberRun> joined;
  for (const NumberRun run : runs) append_run(joined, run);
  return joined;
}

bool has_number(std::span<const NumberRun> runs, RowId number) {
  const auto after = std::ranges::upper_bound(runs, number, {}, &NumberRun::first);
  return after != runs.begin() && number - after[-1].first < after[-1].count;
}

void append_numbers(Buffer<RowId>& numbers, std::span<const NumberRun> runs) {
  for (const NumberRun run : runs) {
    numbers.resize(numbers.size() + run.count);
    std::iota(numbers.end() - run.count, numbers.end(), run.first);
  }
}

Buffer<RowId> numbers_outside(std::span<const NumberRun> runs, RowId end) {
  std::vector<NumberRun> gaps;
  RowId next = 0;
  for (const NumberRun run : runs) {
    gaps.push_back({next, run.first - next});
    next = run.first + run.count;
  }
  gaps.push_back({next, end - std::min(next, end)});
  Buffer<RowId> numbers;
  append_numbers(numbers, gaps);
  return numbers;
}

Buffer<RowId> in_rising_order(std::span<const RowId> numbers) {
  auto sorted = Buffer<RowId>::copy_of(numbers);
  if (!std::ranges::is_sorted(sorted)) std::ranges::sort(sorted);
  return sorted;
}

Source read_new_source(Store& store, const SourceSpec& spec, const Context& context) {
  Survey survey = survey_files(spec, {}, context);
  Source source = read_source(spec, {.all = true}, context);
  survey.forget_what_changed_since(spec);
  survey.ledger.add_rows(*source.table, {});
  save_ledger(store, spec.name, survey.ledger);
  return source;
}

std::optional<std::string> changed_file(const Store& store, const SourceSpec& spec) {
  const Ledger ledger = load_ledger(store, spec.name);
  return ledger.read_once ? std::nullopt : first_restamped_file(spec, ledger);
}

Ledger load_ledger(const Store& store, const std::string& source) {
  const std::string text = store.record(ledger_name(source)).value_or("");
  FieldLines lines(text, "the ledger of " + source);
  lines.expect_heading("ledger", format_version);
  Ledger ledger{.read_once = lines.flag()};
  while (!lines.at_end())
    ledger.files.push_back({lines.text(), lines.text(), lines.flag(), lines.number(), lines.text(), parse_runs(lines)});
  return ledger;
}

void save_ledger(Store& store, const std::string& source, const Ledger& ledger) {
  std::string text;
  append_field_line(text, {"ledger", std::to_string(format_version), ledger.read_once ? "1" : "0"});
  for (const LedgerFile& file : ledger.files) {
    append_field_line(text, {file.name, file.stamp, file.settled ? "1" : "0", std::to_string(file.size), file.hash});
    append_runs(text, file.rows);
  }
  if (store.record(ledger_name(source)) == text) return;
  store.put_record(ledger_name(source), text);
  text.clear();
  append_runs(text, ledger.all_rows());
  store.put_record(numbers_name(source), text);
}

void drop_ledger(Store& store, const std::string& source) {
  store.drop_record(ledger_name(source));
  store.drop_record(numbers_name(source));
  put_set_aside_rows(store, source, nullptr);
}

void set_aside_file_rows(Store& store, const std::string& source, const Change& change) {
  const std::optional<std::string> text = change.removed ? store.record(numbers_name(source)) : std::nullopt;
  if (!text) return;
  FieldLines lines(*text, "the ledger of " + source);
  const std::vector<NumberRun> of_files = parse_runs(lines);
  const Table& removed = *change.removed;
  Buffer<RowId> numbers(removed.rows);
  for (RowId row = 0; row < removed.rows; ++row) numbers[row] = removed.origins.number(row);
  const StoredRelation* const aside = store.relation(set_aside_name(source));
  const Table known = aside != nullptr ? aside->take(numbers, {}) : Table();

  Buffer<RowPick> picks;
  for (RowId row = 0, next = 0; row < removed.rows; ++row) {
    if (next < known.rows && known.origins.number(next) == numbers[row]) {
      ++next;
    } else if (has_number(of_files, numbers[row])) {
      picks.push_back({numbers[row], 0, row});
    }
  }
  if (picks.empty()) return;
  const TablePtr rows =
      picks.size() == removed.rows ? change.removed : pick_rows({&change.removed, 1}, std::move(picks), {});
  if (aside == nullptr) return put_set_aside_rows(store, source, rows);
  store.apply(set_aside_name(source), {.added = rows}, {});
}

std::string set_aside_name(const std::string& source) { return "aside/" + source; }

TablePtr set_aside_rows(const Store& store, const std::string& source, const Schema& schema, const Context& context) {
  const StoredRelation* const aside = store.relation(set_aside_name(source));
  if (aside == nullptr || aside->rows() == 0) return nullptr;
  Table rows = aside->all(every_column(schema), context);
  rows.name = source;
  rows.schema = schema;
  return std::make_shared<const Table>(std::move(rows));
}

void put_set_aside_rows(Store& store, const std::string& source, const TablePtr& rows) {
  const std::string name = set_aside_name(source);
  if (rows && rows->rows > 0) return store.put_relation(name, rows, number_after(*rows), {});
  if (store.relation(name) != nullptr) store.drop_relation(name);
}

}  // namespace limno
