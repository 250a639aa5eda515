#include "io/mapping/table_graph.h"

#include <algorithm>

#include "io/mapping/vocabulary.h"
#include "io/rdf/assemble_graph.h"
#include "table/term.h"

namespace limno::mapping {
namespace {

// Consecutive rows of one file.
struct Stretch {
  RowId begin = 0, end = 0;
  std::size_t file = 0;
};

class TableMapping {
 public:
  TableMapping(const Table& table, const ReadRequest& request)
      : table_(table),
        context_(request.context),
        vocabulary_(request.spec),
        key_(find_key(request.options, table.schema, "write the name as the file does")),
        class_(vocabulary_.term(request.spec.name)) {
    for (const Field& field : table.schema) predicates_.push_back(vocabulary_.term(field.name));
  }

  std::vector<LoadedFile> map() const {
    std::vector<Origins::File> starts = table_.origins.files();
    if (starts.empty()) starts.emplace_back();
    std::vector<rdf::GraphBuilder> graphs;
    std::vector<Stretch> stretches;
    const std::size_t step = std::max<std::size_t>(morsel_rows / (predicates_.size() + 1), 1);
    for (std::size_t file = 0; file < starts.size(); ++file) {
      graphs.push_back(vocabulary_.start_file(starts[file].name));
      const std::size_t end = file + 1 < starts.size() ? starts[file + 1].first_row : table_.rows;
      for (std::size_t row = starts[file].first_row; row < end; row += step) {
        stretches.push_back({static_cast<RowId>(row), static_cast<RowId>(std::min(row + step, end)), file});
      }
    }

    std::vector<LoadedFile> mapped(stretches.size());
    parallel_for(context_, stretches.size(), [&](std::size_t task, unsigned) {
      rdf::GraphBuilder graph = graphs[stretches[task].file].stretch(task);
      for (RowId row = stretches[task].begin; row < stretches[task].end; ++row) add_row(row, graph);
      mapped[task] = std::move(graph).finish();
    });
    for (std::size_t i = 0; i < stretches.size(); ++i) graphs[stretches[i].file].append(std::move(mapped[i]), 0);
    std::vector<LoadedFile> files;
    for (rdf::GraphBuilder& graph : graphs) files.push_back(std::move(graph).finish());
    return files;
  }

  void note_key(std::vector<SourceNote>& notes) const {
    KeyFlaws flaws;
    for (RowId row = 0; !key_.empty() && row < table_.rows; ++row) {
      if (row % morsel_rows == 0) context_.check_cancelled();
      const std::uint64_t line = table_.origins.line(row).value_or(0);
      if (const std::optional<std::string> iri = key_iri(row)) {
        flaws.add_subject(*iri, table_.origins.file(row), line);
      } else {
        flaws.add_missing(table_.origins.file(row), line);
      }
    }
    flaws.note(notes);
  }

 private:
  std::optional<std::string> key_iri(RowId row) const {
    std::vector<std::string> values;
    for (const ColumnId id : key_) {
      if (table_.columns[id]->state(row) == State::null) return std::nullopt;
      values.push_back(table_.columns[id]->spelling(row));
    }
    return values.empty() ? std::nullopt : std::optional(vocabulary_.key_iri(values));
  }

  void add_row(RowId row, rdf::GraphBuilder& graph) const {
    const std::optional<std::string> keyed = key_iri(row);
    const std::string subject = iri_term(keyed ? *keyed : vocabulary_.row_iri(table_.origins.number(row)));
    const std::uint64_t line = table_.origins.line(row).value_or(0);
    graph.add(subject, rdf_type_term, class_, line);
    std::string object;
    for (ColumnId id = 0; id < predicates_.size(); ++id) {
      const Column& column = *table_.columns[id];
      if (column.state(row) == State::null) continue;
      object.clear();
      append_cell(object, table_.schema[id], column, row);
      graph.add(subject, predicates_[id], object, line);
    }
  }

  const Table& table_;
  const Context& context_;
  Vocabulary vocabulary_;
  std::vector<ColumnId> key_;
  std::string class_;
  std::vector<std::string> predicates_;
};

}  // namespace

Source table_to_graph(Source rows, const ReadRequest& request) {
  std::vector<LoadedFile> files;
  {
    const TableMapping mapping(*rows.table, request);
    mapping.note_key(rows.notes);
    files = mapping.map();
  }
  rows.table = {};
  Source graph = rdf::assemble_graph(std::move(files), request, std::move(rows.notes));
  graph.broken = std::move(rows.broken);
  return graph;
}

}  // namespace limno::mapping
