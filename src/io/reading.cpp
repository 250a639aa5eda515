#include "io/reading.h"

#include <algorithm>

#include "io/field_lines.h"

namespace limno {
namespace {

constexpr std::uint64_t format_version = 1;

std::string digits(std::uint64_t number) { return std::to_string(number); }

Type parse_type(FieldLines& lines) {
  const std::optional<Kind> kind = kind_named(lines.text());
  const auto scale = static_cast<std::uint8_t>(lines.number(max_digits));
  // A database's intervals are the one kind that cannot be declared.
  return {kind.value_or(Kind::duration), scale};
}

ColumnReading parse_column(FieldLines& lines) {
  ColumnReading column{.field = {.name = lines.text(), .type = parse_type(lines)}};
  Field& field = column.field;
  field.typing = static_cast<Typing>(lines.number(static_cast<std::uint64_t>(Typing::stored)));
  if (const Type mostly = parse_type(lines); mostly.kind != Kind::text) field.mostly = mostly;
  field.untyped = lines.flag();
  field.ambiguous_dates = lines.flag();
  column.decimal_mark = lines.text() == "," ? ',' : '.';
  column.month_first = lines.flag();
  column.late = lines.flag();
  return column;
}

}  // namespace

Schema Reading::schema() const {
  Schema schema;
  for (const ColumnReading& column : columns) schema.push_back(column.field);
  return schema;
}

const FileReading* Reading::file(std::string_view name) const {
  const auto found = std::ranges::lower_bound(files, name, std::less(), &FileReading::name);
  return found != files.end() && found->name == name ? &*found : nullptr;
}

bool Reading::omits_nulls() const {
  return std::ranges::any_of(files, [](const FileReading& one) {
    return one.format == "json" || one.format == "jsonl" || one.format == "xml";
  });
}

std::string to_text(const Reading& reading) {
  std::string out;
  append_field_line(out, {"reading", digits(format_version)});
  for (const ColumnReading& column : reading.columns) {
    const Field& field = column.field;
    const Type mostly = field.mostly.value_or(Type());
    append_field_line(out, {"column", field.name, kind_name(field.type.kind), digits(field.type.scale),
                            digits(static_cast<std::uint64_t>(field.typing)), kind_name(mostly.kind),
                            digits(mostly.scale), digits(field.untyped), digits(field.ambiguous_dates),
                            std::string(1, column.decimal_mark), digits(column.month_first), digits(column.late)});
  }
  for (const FileReading& file : reading.files) {
    append_field_line(out, {"file", file.name, file.format, file.encoding, file.delimiter, file.quote, file.escape,
                            digits(file.title_lines), digits(file.header_lines), file.blank_scope});
  }
  if (!reading.graph) return out;
  append_field_line(out, {"graph", digits(reading.graph->has_named_graphs), digits(reading.graph->separate_graphs)});
  for (const Prefix& prefix : reading.graph->prefixes) append_field_line(out, {"prefix", prefix.name, prefix.iri});
  return out;
}

ReadingPtr parse_reading(std::string_view text) {
  FieldLines lines(text, "the record of a source's types");
  lines.expect_heading("reading", format_version);
  Reading reading;
  while (!lines.at_end()) {
    const std::string subject = lines.text();
    if (subject == "column") {
      reading.columns.push_back(parse_column(lines));
    } else if (subject == "file") {
      reading.files.push_back({lines.text(), lines.text(), lines.text(), lines.text(), lines.text(), lines.text(),
                               lines.number(), lines.number(), lines.text()});
    } else if (subject == "graph") {
      reading.graph = GraphFacts{.has_named_graphs = lines.flag(), .separate_graphs = lines.flag()};
    } else if (subject == "prefix" && reading.graph) {
      reading.graph->prefixes.push_back({lines.text(), lines.text()});
    } else {
      lines.refuse();
    }
  }
  return std::make_shared<const Reading>(std::move(reading));
}

bool have_same_types(const Reading& a, const Reading& b) {
  const auto alike = [](const ColumnReading& one, const ColumnReading& other) {
    const Field& x = one.field;
    const Field& y = other.field;
    return x.name == y.name && x.type == y.type && x.mostly == y.mostly && x.untyped == y.untyped &&
           x.typing == y.typing && x.ambiguous_dates == y.ambiguous_dates && one.decimal_mark == other.decimal_mark &&
           one.month_first == other.month_first;
  };
  return std::ranges::equal(a.columns, b.columns, alike);
}

}  // namespace limno
