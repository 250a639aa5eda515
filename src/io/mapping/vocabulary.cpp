#include "io/mapping/vocabulary.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "io/rdf/iri.h"
#include "table/term.h"

namespace limno::mapping {
namespace {

std::string_view xsd_name(Kind kind) {
  if (kind == Kind::floating) return "double";
  return kind == Kind::timestamp ? "dateTime" : kind_name(kind);
}

}  // namespace

Vocabulary::Vocabulary(const SourceSpec& spec)
    : namespace_(spec.options.base.value_or(std::string(default_namespace))) {
  if (!namespace_.ends_with('/') && !namespace_.ends_with('#') && !namespace_.ends_with(':')) namespace_ += '/';
  records_ = namespace_ + path_step(spec.name) + '/';
}

std::string Vocabulary::term(std::string_view name) const { return iri_term(namespace_ + path_step(name)); }

std::string Vocabulary::row_iri(std::size_t row) const { return fmt::format("{}row={}", records_, row + 1); }

std::string Vocabulary::key_iri(std::span<const std::string> key) const {
  std::string iri = records_;
  for (const std::string& value : key) (iri += path_step(value)) += ',';
  iri.pop_back();
  return iri;
}

rdf::GraphBuilder Vocabulary::start_file(const std::string& name) const {
  rdf::GraphBuilder graph(name, {});
  graph.declare_prefix({}, namespace_);
  return graph;
}

std::string path_step(std::string_view text) { return rdf::percent_encoded(text, "%/?#[],=\x7F"); }

void append_cell(std::string& out, const Field& field, const Column& column, std::size_t row) {
  const Kind kind = column.type.kind;
  if (kind == Kind::text && column.state(row) == State::value) {
    append_literal(out, (*column.dictionary)[static_cast<std::size_t>(column.ints[row])]);
    return;
  }
  if (column.state(row) != State::value || field.ambiguous_dates) {
    append_literal(out, column.spelling(row));
    return;
  }
  out += '"';
  if (kind == Kind::floating && std::isinf(column.reals[row])) {
    out += column.reals[row] < 0 ? "-INF" : "INF";
  } else if (kind == Kind::floating) {
    append_float(out, column.reals[row]);
  } else {
    append_exact(out, column.type, column.ints[row]);
  }
  if (kind == Kind::timestamp) {
    out[out.rfind(' ')] = 'T';
    out += 'Z';
  }
  out.append("\"^^<").append(xsd_namespace).append(xsd_name(kind)) += '>';
}

std::vector<ColumnId> find_key(const ReadOptions& options, const Schema& schema, std::string_view remedy) {
  std::vector<ColumnId> key;
  for (const auto& [name, where] : options.subject_key) {
    const std::vector<ColumnId> found = find_columns(schema, name);
    if (found.size() == 1) {
      key.push_back(found[0]);
      continue;
    }
    std::vector<std::string> names;
    for (const Field& field : schema) names.push_back(field.name);
    const std::string nearest = found.empty() ? suggest_nearest(name, names) : "";
    throw Error({.code = "unknown-column",
                 .where = where,
                 .message = fmt::format("`key` names '{}', but the records have {}", name,
                                        found.empty() ? "no such field" : "several such fields"),
                 .hint = nearest.empty() ? std::string(remedy) : nearest});
  }
  return key;
}

void KeyFlaws::Count::add(const std::string& file, std::uint64_t line) {
  if (records++ > 0 || file.empty()) return;
  first = line == 0 ? fmt::format(" (the first in {})", file) : fmt::format(" (the first at {}:{})", file, line);
}

bool KeyFlaws::add_subject(std::string_view iri, const std::string& file, std::uint64_t line) {
  const std::size_t known = subjects_.size();
  const bool is_new = subjects_.intern(iri) == known;
  if (!is_new) repeated_.add(file, line);
  return is_new;
}

void KeyFlaws::note(std::vector<SourceNote>& notes) const {
  if (missing_.records > 0) {
    notes.push_back({.text = fmt::format("{} no single value for the key{}; such a subject is named by its row",
                                         counted(missing_.records, "record has", "records have"), missing_.first)});
  }
  if (repeated_.records > 0) {
    notes.push_back(
        {.text = fmt::format("{} an earlier key{}; records with one key describe one subject",
                             counted(repeated_.records, "record repeats", "records repeat"), repeated_.first)});
  }
}

}  // namespace limno::mapping
