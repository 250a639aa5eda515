#include <fmt/format.h>

#include <algorithm>

#include "report/json_objects.h"
#include "report/reconcile_report.h"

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

}  // namespace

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
  write_conflicts(out, source_conflicts, conflicts, checks.sources);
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

}  // namespace limno
