#include "report/derivations.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/json_objects.h"

namespace limno {
namespace {

void write_source_rows(JsonWriter& out, const std::vector<RowPlace>& places, std::span<const SourceReport> sources) {
  out.key("source_rows").begin_array();
  for (const RowPlace& place : places) {
    const auto source = std::ranges::find(sources, place.source, &SourceReport::name);
    const std::string file = source == sources.end() ? place.file : source->folder + place.file;
    out.begin_object().field("source", place.source);
    out.field("file", file.empty() ? std::nullopt : std::optional(file));
    out.field("row", place.row).field("line", place.line).end();
  }
  out.end();
}

void write_side(JsonWriter& out, std::string_view name, const ShownCell& cell, const ShownDerivation& from,
                std::span<const SourceReport> sources) {
  write_cell(out.key(name).begin_object().key("value"), cell);
  out.field("maps", from.maps);
  write_source_rows(out, from.rows, sources);
  out.end();
}

}  // namespace

std::string source_rows_text(const ShownDerivation& derivation) {
  std::string text;
  for (const RowPlace& place : derivation.rows) text += (text.empty() ? "" : ", ") + place_text(place);
  return derivation.more_rows ? text + " and more" : text;
}

std::string derivation_text(const ShownDerivation& derivation) {
  std::string rows = source_rows_text(derivation);
  if (derivation.maps.empty()) return rows;
  return fmt::format("{}{}map {}", rows, rows.empty() ? "" : " by ", derivation.maps.front());
}

Passage conflict_passage(const ShownConflict& conflict) {
  std::string title = fmt::format("{}.{} has two values", conflict.target, conflict.kept.column);
  if (!conflict.key.empty()) title += " for " + cells_text(conflict.key);
  if (!conflict.map.empty()) title += " under map " + conflict.map;
  return {title + ":",
          fmt::format("  {} (kept) from {}", value_text(conflict.kept), derivation_text(conflict.kept_from)),
          fmt::format("  {} from {}", value_text(conflict.dropped), derivation_text(conflict.dropped_from))};
}

void write_cell(JsonWriter& out, const ShownCell& cell) {
  if (cell.state == State::null || cell.state == State::spoilt) {
    out.value(nullptr);
  } else {
    out.value(cell.spelling);
  }
}

void write_cells(JsonWriter& out, const ShownCells& cells) {
  out.begin_object();
  for (const ShownCell& cell : cells) write_cell(out.key(cell.column), cell);
  out.end();
}

void write_conflicts(JsonWriter& out, std::uint64_t count, const std::vector<ShownConflict>& examples,
                     std::span<const SourceReport> sources) {
  out.field("source_conflicts", count);
  write_objects(out, "conflicts", examples, [&](const ShownConflict& conflict) {
    out.field("target", conflict.target).field("column", conflict.kept.column);
    out.field("map", conflict.map.empty() ? std::nullopt : std::optional(conflict.map));
    write_cells(out.key("key"), conflict.key);
    write_side(out, "kept", conflict.kept, conflict.kept_from, sources);
    write_side(out, "dropped", conflict.dropped, conflict.dropped_from, sources);
  });
}

}  // namespace limno
