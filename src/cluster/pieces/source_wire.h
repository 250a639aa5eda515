#pragma once

#include "cluster/pieces/shape_wire.h"
#include "io/portions.h"

// What a task must know to read a source, and what it finds there. Options lose their places in the rules' text.
namespace limno::cluster {

void wire_fields(auto& wire, WireOf<DeclaredType> auto& type) { wire(type.column, type.kind, type.format); }
void wire_fields(auto& wire, WireOf<NullMarker> auto& marker) { wire(marker.column, marker.text); }
void wire_fields(auto& wire, WireOf<KeyField> auto& field) { wire(field.name); }
void wire_fields(auto& wire, WireOf<ReadOptions> auto& o) {
  wire(o.format, o.delimiter, o.quote, o.escape, o.encoding, o.sheet, o.skip, o.header, o.trim, o.types, o.decimal,
       o.dates, o.timezone, o.nulls, o.warn_of_bad_rows, o.strict, o.table, o.query, o.as_graph, o.base, o.extract,
       o.separate_graphs, o.subject_key);
}

inline void wire_fields(WireWriter& wire, const SourceSpec& spec) {
  wire(spec.name, spec.location, spec.base.string(), spec.column_names, spec.options, Diagnostic{.where = spec.where},
       spec.reading != nullptr);
  if (spec.reading) wire(to_text(*spec.reading), spec.reading->change);
}
inline void wire_fields(WireReader& wire, SourceSpec& spec) {
  wire(spec.name, spec.location);
  spec.base = wire.get<std::string>();
  wire(spec.column_names, spec.options);
  spec.where = wire.get<Diagnostic>().where;
  if (!wire.get<bool>()) return;
  auto reading = std::make_shared<Reading>(*parse_reading(wire.get<std::string_view>()));
  wire(reading->change);
  spec.reading = std::move(reading);
}

void wire_fields(auto& wire, WireOf<ColumnChoice> auto& choice) { wire(choice.all, choice.names); }
void wire_fields(auto& wire, WireOf<FilePortion::File> auto& file) { wire(file.name, file.size); }
void wire_fields(auto& wire, WireOf<FilePortion> auto& portion) {
  wire(portion.files, portion.files_before, portion.files_after, portion.slice.index, portion.slice.count);
}

void wire_fields(auto& wire, WireOf<Tally::Numbers> auto& n) { wire(n.count, n.scale, n.whole_digits, n.inexact); }
void wire_fields(auto& wire, WireOf<Tally::Moments> auto& m) {
  wire(m.dates, m.times, m.timestamps, m.time_scale, m.timestamp_scale, m.short_years, m.needs_order);
}
void wire_fields(auto& wire, WireOf<Tally> auto& t) {
  wire(t.values, t.usual_markers, t.booleans, t.with_point, t.with_comma, t.moments[0], t.moments[1], t.zero_padded,
       t.overlong_digits, t.two_way_points, t.two_way_commas, t.two_way_dates);
}
void wire_fields(auto& wire, WireOf<Inference> auto& i) {
  wire(i.reading.type, i.reading.decimal_mark, i.reading.day_order, i.mostly, i.untyped, i.decimal_comma,
       i.unsure_decimal_mark, i.settled_day_order, i.ambiguous_dates, i.short_years, i.kept_as_codes);
}

void wire_fields(auto& wire, WireOf<SourceNote> auto& note) { wire(note.severity, note.text); }
// Its text may be very long, and no note shows it.
void wire_fields(auto& wire, WireOf<BrokenRow> auto& row) { wire(row.file, row.line, row.cause); }
void wire_fields(auto& wire, WireOf<CellPlace> auto& place) { wire(place.row, place.file, place.line); }
void wire_fields(auto& wire, WireOf<SeenCell> auto& cell) { wire(cell.spelling, cell.place); }
void wire_fields(auto& wire, WireOf<OddCells> auto& odd) {
  wire(odd.misfits, odd.first_misfits, odd.first_unlike_most);
}
void wire_fields(auto& wire, WireOf<CellMethod> auto& method) { wire(method.way, method.kind); }
void wire_fields(auto& wire, WireOf<CleanUps> auto& done) { wire(done.trimmed, done.normalised); }
void wire_fields(auto& wire, WireOf<StoredType> auto& stored) { wire(stored.type, stored.file); }
void wire_fields(auto& wire, WireOf<ColumnFindings> auto& c) {
  wire(c.key, c.reading.field, c.reading.decimal_mark, c.reading.month_first, c.files, c.is_read, c.has_stored_cells,
       c.has_loose_cells, c.has_stored_misfits, c.stored_types, c.tells_of_widening, c.method, c.inference,
       c.expects_decimal_comma, c.usual_markers, c.clean_ups, c.odd_cells);
}
void wire_fields(auto& wire, WireOf<FileFindings> auto& file) { wire(file.name, file.rows, file.notes); }
void wire_fields(auto& wire, WireOf<SourceFindings> auto& s) {
  wire(s.files, s.broken, s.first_broken, s.columns, s.repeated_header, s.repeated_triples, s.first_repeated_triple);
}
void wire_fields(auto& wire, WireOf<LineMark> auto& mark) { wire(mark.row, mark.line); }
void wire_fields(auto& wire, WireOf<csv::Sightings> auto& seen) { wire(seen.count, seen.first_lines); }
void wire_fields(auto& wire, WireOf<csv::Oddities> auto& o) {
  wire(o.rows, o.lines, o.any_broken, o.short_rows, o.odd_trailing_separators, o.stray_quotes, o.blank_rows, o.totals);
}
void wire_fields(auto& wire, WireOf<PortionFindings> auto& p) { wire(p.source, p.lines, p.oddities, p.graph); }

}  // namespace limno::cluster
