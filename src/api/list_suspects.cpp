#include "api/list_suspects.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/rows_builder.h"
#include "base/text.h"
#include "io/rewrite/column_style.h"
#include "io/table_writer.h"
#include "report/rule_rows.h"

namespace limno {
namespace {

constexpr std::size_t default_top = 20;

std::size_t top_on_screen(const SuspectsOptions& options) {
  return options.all ? SIZE_MAX : options.top.value_or(default_top);
}

void add_row(RowsBuilder& rows, const ShownSuspect& suspect, std::span<const std::string> rule_names) {
  const blame::Suspect& found = suspect.found;
  const RowPlace& place = suspect.place;
  std::string rules;
  for (const std::uint32_t rule : found.rules) rules.append(rules.empty() ? "" : ", ").append(rule_names[rule]);
  const auto most_violations = static_cast<Count>(power_of_ten(max_digits) - 1);
  rows.add({Value::of_text(place.source), place.file.empty() ? Value::null() : Value::of_text(place.file),
            Value::integer(place.row), place.line ? Value::integer(*place.line) : Value::null(),
            suspect.cell ? Value::of_text(suspect.cell->column) : Value::null(), text_or_null(suspect.value()),
            text_or_null(found.suggestion), Value::boolean(found.likely), Value::floating(found.score),
            Value::integer(static_cast<Int128>(std::min(found.violations, most_violations))),
            Value::of_text(std::move(rules)), Value::of_text(found.reason),
            suspect.triple.empty() ? Value::null() : Value::of_text(statement_text(suspect.triple)),
            Value::boolean(found.remove)});
}

void write_suspects_file(const std::filesystem::path& path, std::span<const blame::Suspect> suspects,
                         std::span<const TablePtr> tables, std::span<const std::string> rule_names,
                         const Context& context) {
  constexpr Type text{Kind::text}, integer{Kind::integer}, boolean{Kind::boolean};
  const bool wide = std::ranges::any_of(suspects, [](const blame::Suspect& one) { return one.violations > INT64_MAX; });
  const std::vector<OutputColumn> columns{{"source", text},
                                          {"file", text},
                                          {"row", integer},
                                          {"line", integer},
                                          {"column", text},
                                          {"value", text},
                                          {"suggestion", text},
                                          {"likely", boolean},
                                          {"score", {Kind::floating}},
                                          {"violations", integer, wide},
                                          {"rules", text},
                                          {"reason", text},
                                          {"triple", text},
                                          {"remove", boolean}};
  const bool has_graph = std::ranges::any_of(tables, [](const TablePtr& table) { return table && table->graph; });
  const std::size_t width = columns.size() - (has_graph ? 0 : 2);
  const auto writer =
      open_table_writer(path, {columns.data(), columns.data() + width}, CellStyle::spreadsheet, context);

  constexpr std::size_t batch_rows = 8192;
  std::vector<std::vector<ColumnPtr>> batches(std::size_t{2} * context.threads);
  for (std::size_t first = 0; first < suspects.size(); first += batches.size() * batch_rows) {
    const std::size_t tasks = std::min(batches.size(), (suspects.size() - first + batch_rows - 1) / batch_rows);
    parallel_for(context, tasks, [&](std::size_t task, unsigned) {
      const auto rest = suspects.subspan(first + task * batch_rows);
      RowsBuilder rows(columns);
      for (const blame::Suspect& suspect : rest.first(std::min(rest.size(), batch_rows))) {
        add_row(rows, show_suspect(suspect, *tables[suspect.cell.relation]), rule_names);
      }
      batches[task] = std::move(rows).finish();
    });
    for (std::size_t task = 0; task < tasks; ++task) writer->write(std::span(batches[task]).first(width));
  }
  writer->commit();
}

}  // namespace

blame::Options ranking_of(const SuspectsOptions& options) {
  if (!options.rank.empty() && options.rank != "likelihood" && options.rank != "count") {
    throw Error({.code = "bad-option",
                 .message = fmt::format("'{}' is not a way to rank", printable(options.rank)),
                 .hint = "give --rank likelihood or --rank count"});
  }
  if (options.all && options.top) {
    throw Error({.code = "bad-option",
                 .message = "--all lists every suspect, and --top only some",
                 .hint = "leave one of them out"});
  }
  if (!options.output.empty()) table_format(options.output);
  return {.ranking = options.rank == "count" ? blame::Ranking::count : blame::Ranking::likelihood,
          .top = options.output.empty() ? top_on_screen(options) : options.top.value_or(SIZE_MAX),
          .only_likely = options.likely};
}

void respell_suggestions(std::span<blame::Suspect> suspects, std::span<const TablePtr> tables) {
  std::map<const Column*, rewrite::ColumnStyle> styles;
  for (blame::Suspect& suspect : suspects) {
    const Table& table = *tables[suspect.cell.relation];
    if (!suspect.suggestion || suspect.cell.column == blame::whole_row) continue;
    const Column& column = *table.columns[suspect.cell.column];
    suspect.suggestion = styles.try_emplace(&column, column).first->second.respell(*suspect.suggestion);
  }
}

std::vector<ShownSuspect> show_suspects(std::span<blame::Suspect> suspects, std::span<const TablePtr> tables,
                                        const Context& context) {
  std::vector<std::size_t> folders;
  for (const TablePtr& table : tables) folders.push_back(table ? unshown_folder(table->origins).size() : 0);
  std::vector<ShownSuspect> shown(suspects.size());
  parallel_ranges(context, shown.size(), [&](std::size_t begin, std::size_t end, unsigned) {
    for (std::size_t i = begin; i < end; ++i) {
      const ir::RelationId relation = suspects[i].cell.relation;
      shown[i] = show_suspect(std::move(suspects[i]), *tables[relation]);
      shown[i].unshown_folder = folders[relation];
    }
  });
  return shown;
}

void list_suspects(blame::Suspects found, const ir::Program& program, std::span<const TablePtr> tables,
                   std::span<const Prefix> prefixes, const SuspectsOptions& options, const Context& context,
                   SuspectsReport& report) {
  for (const ir::Rule& rule : program.rules) report.rule_names.push_back(rule.name);
  respell_suggestions(found.ranked, tables);
  if (!options.output.empty()) {
    write_suspects_file(options.output, found.ranked, tables, report.rule_names, context);
    report.written = options.output.string();
    report.written_count = found.ranked.size();
  }
  const std::size_t count = std::min(found.ranked.size(), top_on_screen(options));
  report.suspects = show_suspects(std::span(found.ranked).first(count), tables, context);
  report.prefixes = all_prefixes(prefixes, tables);
  report.total = found.total;
  report.likely = found.likely;
  report.only_likely = options.likely;
  report.brief = !options.all && !options.top && options.rank != "count";
  report.ranked = true;
}

std::string statement_text(std::span<const std::string> terms) {
  std::string text;
  for (const std::string& term : terms) text.append(text.empty() ? "" : " ").append(term);
  return text;
}

Value text_or_null(std::optional<std::string_view> text) {
  return text ? Value::of_text(std::string(*text)) : Value::null();
}

}  // namespace limno
