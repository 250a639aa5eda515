#include "api/read_violations.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <fstream>

#include "base/confinement.h"
#include "base/text.h"
#include "io/loans.h"
#include "io/source.h"
#include "io/table_writer.h"

namespace limno {
namespace {

using Take = std::function<void(const RecordedViolation&)>;

Error not_a_baseline(const std::string& place, std::string_view cause) {
  return Error({.code = "bad-baseline",
                .message = fmt::format("{}: cannot be used as a baseline: {}", place, cause),
                .hint = "make a baseline with `limno check RULES --violations FILE`"});
}

RecordedViolation::Values values_in(simdjson::dom::object object) {
  RecordedViolation::Values values;
  for (const auto [column, value] : object) {
    values.emplace_back(column,
                        value.is_null() ? std::nullopt : std::optional<std::string>(value.get_string().value()));
  }
  return values;
}

RecordedViolation violation_in(simdjson::dom::object line) {
  RecordedViolation violation{.rule = std::string(line["rule"].get_string().value())};
  if (const auto problem = line["problem"].get_string(); problem.error() == simdjson::SUCCESS) {
    violation.problem = problem.value_unsafe();
  }
  const simdjson::dom::object match = line["match"].get_object().value();
  for (const auto [variable, row] : match) {
    violation.rows.push_back({std::string(variable), values_in(row["values"].get_object().value())});
  }
  return violation;
}

void read_json_lines(const std::filesystem::path& path, const Context& context, const Take& take) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::ifstream file(path, std::ios::binary);
  simdjson::dom::parser parser;
  std::string line;
  for (std::uint64_t number = 1; std::getline(file, line); ++number) {
    context.check_cancelled();
    if (number == 1 && line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (trimmed(line).empty()) continue;
    try {
      take(violation_in(parser.parse(line).get_object().value()));
    } catch (const simdjson::simdjson_error&) {
      throw not_a_baseline(fmt::format("{}:{}", path.string(), number), "this line is not a violation");
    }
  }
  if (!file.eof()) throw not_a_baseline(path.string(), "it cannot be read");
}

void read_table(const std::filesystem::path& path, const Context& context, const Take& take) {
  const Source source = read_source({.name = "baseline", .location = path.string()},
                                    {.names = {"rule", "violation", "variable", "values"}}, context);
  const Table& table = *source.table;
  if (!source.broken.empty()) {
    throw not_a_baseline(fmt::format("{}:{}", path.string(), source.broken.front().line), source.broken.front().cause);
  }
  const auto column = [&](std::string_view name) {
    const std::vector<ColumnId> found = find_columns(table.schema, name);
    if (found.empty()) throw not_a_baseline(path.string(), fmt::format("it has no column '{}'", name));
    return table.columns[found.front()];
  };
  const ColumnPtr rule = column("rule"), number = column("violation");
  const ColumnPtr variable = column("variable"), values = column("values");

  simdjson::dom::parser parser;
  RecordedViolation violation;
  for (std::size_t row = 0; row < table.rows; ++row) {
    context.check_cancelled();
    try {
      RecordedViolation::Row part{variable->spelling(row),
                                  values_in(parser.parse(values->spelling(row)).get_object().value())};
      if (!part.variable.empty()) {
        violation.rows.push_back(std::move(part));
      } else if (!part.values.empty()) {
        violation.problem = part.values.front().second.value_or("");
      }
    } catch (const simdjson::simdjson_error&) {
      throw not_a_baseline(path.string(), fmt::format("the values of row {} are not a JSON object", row + 1));
    }
    if (row + 1 < table.rows && number->spelling(row + 1) == number->spelling(row)) continue;
    violation.rule = rule->spelling(row);
    take(std::exchange(violation, {}));
  }
}

}  // namespace

void read_violations(const std::filesystem::path& path, const Context& context, const Take& take) {
  if (is_lent(path)) return read_table(path, context, take);
  const TableFormat format = table_format(path);
  require_allowed(path);
  if (std::error_code ignored; !std::filesystem::exists(path, ignored))
    throw not_a_baseline(path.string(), "there is no such file");
  (format == TableFormat::jsonl ? read_json_lines : read_table)(path, context, take);
}

}  // namespace limno
