#include "lake/tabulate/class_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "lake/tabulate/names.h"
#include "table/term.h"

namespace limno::lake {
namespace {

using Role = TabulatedFile::Role;

constexpr std::string_view untyped_name = "untyped";
// With these two limits, a wide table has at most a hundred cells for each of its values.
constexpr std::size_t most_spread_values = 4;
constexpr std::size_t most_cells_per_value = 100;

struct GraphClass {
  std::string name;
  std::optional<std::string> iri;
  Buffer<std::uint32_t> subjects;
  Buffer<RowId> memberships;  // the triples that give the subjects this type
};

// What the members of one class have for one predicate, in one language.
struct ClassProperty {
  std::string name, predicate;
  Buffer<RowId> triples;
  Buffer<RowId> members;   // as `triples`, ascending
  std::size_t spread = 0;  // the most values of one member
  std::size_t run = 0;     // those of the last member

  void add(RowId member, RowId triple) {
    run = !members.empty() && members.back() == member ? run + 1 : 1;
    spread = std::max(spread, run);
    members.push_back(member);
    triples.push_back(triple);
  }

  bool fits_wide_table(std::size_t rows) const {
    return spread <= most_spread_values && rows * spread <= triples.size() * most_cells_per_value;
  }
};

struct WideColumn {
  TabulatedFile::Heading heading;
  ColumnPtr cells;
};

bool gives_type(const Statements& statements, RowId triple) {
  return statements.predicates()[statements.predicate_of(triple)].term == rdf_type_term;
}

std::vector<GraphClass> find_classes(const Statements& statements) {
  std::vector<GraphClass> classes;
  std::vector<std::string_view> terms;
  std::unordered_map<std::string_view, std::size_t> class_of;
  GraphClass untyped{.name = std::string(untyped_name)};
  for (std::uint32_t subject = 0; subject < statements.by_subject().size(); ++subject) {
    bool typed = false;
    for (const RowId triple : statements.by_subject()[subject]) {
      if (!gives_type(statements, triple)) continue;
      typed = true;
      const auto [entry, is_new] = class_of.try_emplace(statements.object_of(triple), classes.size());
      if (is_new) classes.push_back({.iri = bare_term(terms.emplace_back(entry->first))});
      classes[entry->second].subjects.push_back(subject);
      classes[entry->second].memberships.push_back(triple);
    }
    if (!typed) untyped.subjects.push_back(subject);
  }
  std::vector<std::string> names = name_terms(terms, Prefixes(statements.graph().graph->prefixes), untyped_name);
  for (std::size_t i = 0; i < names.size(); ++i) classes[i].name = std::move(names[i]);
  if (!untyped.subjects.empty()) classes.push_back(std::move(untyped));
  return classes;
}

// In order of first sight.
std::vector<ClassProperty> gather_properties(const Statements& statements, const GraphClass& graph_class,
                                             const Context& context) {
  std::vector<ClassProperty> properties;
  std::map<std::pair<std::uint32_t, std::string_view>, std::size_t> property_of;
  for (RowId member = 0; member < graph_class.subjects.size(); ++member) {
    context.check_cancelled();
    for (const RowId triple : statements.by_subject()[graph_class.subjects[member]]) {
      if (gives_type(statements, triple)) continue;
      const std::uint32_t id = statements.predicate_of(triple);
      const std::string_view language = statements.language_of(triple);
      const auto [entry, is_new] = property_of.try_emplace({id, language}, properties.size());
      if (is_new) {
        const auto& [term, name] = statements.predicates()[id];
        properties.push_back({.name = language.empty() ? name : plain_name(fmt::format("{}_{}", name, language)),
                              .predicate = bare_term(term)});
      }
      properties[entry->second].add(member, triple);
    }
  }
  return properties;
}

// All pairs and triples of the numbers below `count`.
std::vector<std::vector<std::size_t>> small_subsets(std::size_t count) {
  std::vector<std::vector<std::size_t>> subsets;
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = a + 1; b < count; ++b) {
      subsets.push_back({a, b});
      for (std::size_t c = b + 1; c < count; ++c) subsets.push_back({a, b, c});
    }
  }
  return subsets;
}

// The tables of one class. Their names are the class's, and then after a dot those of their columns.
class ClassWriter {
 public:
  ClassWriter(const Statements& statements, const GraphClass& graph_class, LakeWriter& writer, const Context& context)
      : statements_(statements), class_(graph_class), writer_(writer), context_(context) {
    names_.claim(subject_heading);
    Buffer<RowId> first_triples;
    for (const std::uint32_t subject : class_.subjects) first_triples.push_back(statements.by_subject()[subject][0]);
    subjects_ = statements.subjects(first_triples);
  }

  void write_wide_and_side_tables(std::size_t min_rows) {
    std::vector<ClassProperty> properties = gather_properties(statements_, class_, context_);
    std::vector<const ClassProperty*> aside;
    for (ClassProperty& property : properties) property.name = names_.take(property.name);
    for (const ClassProperty& property : properties) {
      if (property.fits_wide_table(subjects_->size)) {
        spread_over_columns(property);
      } else if (property.triples.size() >= min_rows) {
        aside.push_back(&property);
      }
    }
    write(Role::wide, subjects_, columns_);
    writer_.hold(class_.memberships);
    parallel_for(context_, aside.size(), [&](std::size_t task, unsigned /*worker*/) {
      const ClassProperty& property = *aside[task];
      write(Role::side, statements_.subjects(property.triples),
            {{{property.name, property.predicate}, statements_.objects(property.triples)}});
      writer_.hold(property.triples);
    });
  }

  // True if some columns had to be left out.
  bool write_subtables(std::size_t min_rows) {
    if (subjects_->size < min_rows) return false;
    Buffer<RowId> chosen = rows_below(columns_.size());
    std::ranges::stable_sort(chosen, {}, [&](RowId column) { return columns_[column].cells->nulls; });
    chosen.resize(std::min(chosen.size(), most_subtable_columns));
    std::ranges::sort(chosen);

    const auto subsets = small_subsets(chosen.size());
    parallel_for(context_, subsets.size(), [&](std::size_t task, unsigned /*worker*/) {
      std::vector<WideColumn> columns;
      for (const std::size_t i : subsets[task]) columns.push_back(columns_[chosen[i]]);
      Buffer<RowId> rows;
      for (RowId row = 0; row < subjects_->size; ++row) {
        const auto has_value = [&](const WideColumn& column) { return column.cells->state(row) == State::value; };
        if (std::ranges::any_of(columns, has_value)) rows.push_back(row);
      }
      if (rows.size() < min_rows) return;
      for (WideColumn& column : columns) column.cells = share(column.cells->take(rows));
      write(Role::subtable, share(subjects_->take(rows)), columns);
    });
    return chosen.size() < columns_.size();
  }

 private:
  void spread_over_columns(const ClassProperty& property) {
    const std::size_t rows = subjects_->size;
    auto cells = Buffer<RowId>::filled(rows * property.spread, no_row);
    for (std::size_t i = 0; i < property.triples.size(); ++i) {
      std::size_t cell = property.members[i];
      while (cells[cell] != no_row) cell += rows;
      cells[cell] = property.triples[i];
    }
    for (std::size_t nth = 0; nth < property.spread; ++nth) {
      std::string name =
          property.spread == 1 ? property.name : names_.take(fmt::format("{}_{}", property.name, nth + 1));
      columns_.push_back(
          {{std::move(name), property.predicate}, statements_.objects(std::span(cells).subspan(nth * rows, rows))});
    }
    writer_.hold(property.triples);
  }

  void write(Role role, ColumnPtr subjects, const std::vector<WideColumn>& columns) const {
    TabulatedFile file{.name = class_.name, .role = role, .of_class = class_.iri};
    file.columns.push_back({.name = std::string(subject_heading)});
    std::vector<ColumnPtr> cells = {std::move(subjects)};
    for (const WideColumn& column : columns) {
      if (role != Role::wide) file.name += (cells.size() == 1 ? "." : "+") + column.heading.name;
      file.columns.push_back(column.heading);
      cells.push_back(column.cells);
    }
    writer_.write(std::move(file), cells);
  }

  const Statements& statements_;
  const GraphClass& class_;
  LakeWriter& writer_;
  const Context& context_;
  DistinctNames names_;
  ColumnPtr subjects_;
  std::vector<WideColumn> columns_;
};

}  // namespace

std::size_t write_class_tables(const Statements& statements, const TabulateSettings& settings, LakeWriter& writer,
                               const Context& context) {
  std::size_t narrowed = 0;
  for (const GraphClass& graph_class : find_classes(statements)) {
    if (graph_class.subjects.size() < settings.min_rows) continue;
    ClassWriter tables(statements, graph_class, writer, context);
    tables.write_wide_and_side_tables(settings.min_rows);
    if (settings.subtables && tables.write_subtables(settings.min_subtable_rows)) ++narrowed;
  }
  return narrowed;
}

}  // namespace limno::lake
