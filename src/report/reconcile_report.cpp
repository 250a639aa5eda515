#include "report/reconcile_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/check_junit.h"
#include "report/json_objects.h"

namespace limno {
namespace {

void append_text_or_null(std::string& out, const std::string& text) {
  if (text.empty()) {
    out += "null";
  } else {
    append_quoted_json(out, text);
  }
}

void append_number_or_null(std::string& out, std::optional<std::uint64_t> number) {
  out += number ? fmt::format_int(*number).c_str() : "null";
}

void append_value(std::string& out, const ShownCell& cell) {
  if (cell.state == State::null || cell.state == State::spoilt) {
    out += "null";
  } else {
    append_quoted_json(out, cell.spelling);
  }
}

template <typename Item, typename Append>
void append_each(std::string& out, const std::vector<Item>& items, std::string_view brackets, Append append) {
  out += brackets.front();
  for (const Item& item : items) {
    if (&item != items.data()) out += ", ";
    append(item);
  }
  out += brackets.back();
}

void append_places(std::string& out, const std::vector<RowPlace>& places, const std::vector<SourceReport>& sources) {
  append_each(out, places, "[]", [&](const RowPlace& place) {
    append_quoted_json(out += R"({"source": )", place.source);
    const auto source = std::ranges::find(sources, place.source, &SourceReport::name);
    append_text_or_null(out += R"(, "file": )", source == sources.end() ? place.file : source->folder + place.file);
    append_number_or_null(out += R"(, "row": )", place.row);
    append_number_or_null(out += R"(, "line": )", place.line);
    out += '}';
  });
}

void append_row(std::string& out, const ShownCells& cells, bool exists) {
  if (exists) {
    append_json(out, cells);
  } else {
    out += "null";
  }
}

TestCase case_of(const TargetReport& target) {
  TestCase test{.group = "targets", .name = target.name, .status = target.status()};
  for (const FindingGroup& group : target.groups) {
    test.message += (test.message.empty() ? "" : "; ") + group_title(group);
    test.details.insert(test.details.end(), group.patterns.begin(), group.patterns.end());
    for (const ShownFinding& example : group.examples) {
      std::ranges::move(finding_lines(example), std::back_inserter(test.details));
    }
  }
  if (test.message.empty() && test.status != Status::pass) test.message = "some rows wait on findings in other targets";
  return test;
}

}  // namespace

std::string_view ShownFinding::name() const { return of_sources ? "source_conflict" : verdict_name(verdict); }

Status TargetReport::status() const {
  Status status = count(warehouse::Verdict::matched) == expected ? Status::pass : Status::warn;
  for (const FindingGroup& group : groups) status = std::min(status, group.status());
  return status;
}

bool ReconcileReport::failed() const { return root_causes() > 0 || solution == false || checks.failed(); }

std::uint64_t ReconcileReport::total(warehouse::Verdict verdict) const {
  std::uint64_t sum = 0;
  for (const TargetReport& target : targets) sum += target.count(verdict);
  return sum;
}

std::uint64_t ReconcileReport::root_causes() const {
  std::uint64_t sum = 0;
  for (const TargetReport& target : targets) {
    for (const FindingGroup& group : target.groups) sum += group.status() == Status::fail ? group.count : 0;
  }
  return sum;
}

bool ReconcileReport::has_rows_out_of_scope() const {
  return std::ranges::any_of(targets, [](const TargetReport& target) { return target.out_of_scope > 0; });
}

std::vector<warehouse::Verdict> ReconcileReport::verdicts_found() const {
  std::vector<warehouse::Verdict> found;
  for (const warehouse::Verdict verdict : all_verdicts) {
    if (verdict == warehouse::Verdict::matched || total(verdict) > 0) found.push_back(verdict);
  }
  return found;
}

void ReconcileReport::write_fields(JsonWriter& out) const {
  out.field("solution", solution).field("minimal", minimal);
  write_objects(out, "targets", targets, [&](const TargetReport& target) {
    out.field("name", target.name).field("expected", target.expected).field("actual", target.actual);
    for (const warehouse::Verdict verdict : all_verdicts) out.field(verdict_name(verdict), target.count(verdict));
  });
  out.key("findings").begin_array();
  for (const TargetReport& target : targets) {
    for (const FindingGroup& group : target.groups) {
      for (const ShownFinding& example : group.examples) {
        std::string json;
        append_json(json, example, checks.sources);
        out.encoded(json);
      }
    }
  }
  out.end();
  write_conflicts(out, source_conflicts, conflicts);
  checks.write_fields(out);
}

void append_json(std::string& out, const ShownCells& cells) {
  append_each(out, cells, "{}", [&](const ShownCell& cell) {
    append_quoted_json(out, cell.column);
    append_value(out += ": ", cell);
  });
}

void append_json(std::string& out, const std::vector<ShownDifference>& differences) {
  append_each(out, differences, "[]", [&](const ShownDifference& difference) {
    append_quoted_json(out += R"({"column": )", difference.expected.column);
    append_value(out += R"(, "expected": )", difference.expected);
    append_value(out += R"(, "actual": )", difference.actual);
    out += '}';
  });
}

void append_json(std::string& out, const ShownFinding& finding, const std::vector<SourceReport>& sources) {
  append_number_or_null(out += R"({"id": )", finding.id);
  append_number_or_null(out += R"(, "cause": )", finding.cause);
  append_quoted_json(out += R"(, "finding": )", finding.name());
  append_quoted_json(out += R"(, "target": )", finding.target);
  append_text_or_null(out += R"(, "map": )", finding.map());
  append_json(out += R"(, "key": )", finding.key);
  append_row(out += R"(, "expected": )", finding.expected, finding.verdict != warehouse::Verdict::unexpected);
  append_row(out += R"(, "actual": )", finding.actual, finding.rows.count > 0);
  append_json(out += R"(, "differences": )", finding.differences);
  append_places(out += R"(, "source_rows": )", finding.from.rows, sources);
  append_places(out += R"(, "rows": )", finding.rows.first, sources);
  append_number_or_null(out += R"(, "blocks": )", total_of(finding.blocks));
  append_number_or_null(out += R"(, "moved": )", finding.moved);
  append_text_or_null(out += R"(, "hint": )", finding.hint);
  out += '}';
}

std::string to_junit(const ReconcileReport& report) {
  std::vector<TestCase> cases;
  cases.reserve(report.targets.size() + 1);
  for (const TargetReport& target : report.targets) cases.push_back(case_of(target));
  if (report.source_conflicts > 0) {
    TestCase& test =
        cases.emplace_back(TestCase{"sources", "conflicts", Status::fail, 0, conflicts_title(report.source_conflicts)});
    for (const ShownConflict& conflict : report.conflicts) {
      std::ranges::move(conflict_passage(conflict), std::back_inserter(test.details));
    }
  }
  return to_junit(std::move(cases), report.checks);
}

}  // namespace limno
