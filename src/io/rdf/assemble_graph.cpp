#include "io/rdf/assemble_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "io/assemble_source.h"
#include "io/conform.h"
#include "io/rdf/repeats.h"
#include "table/merge_dictionaries.h"

namespace limno::rdf {
namespace {

class GraphAssembly {
 public:
  GraphAssembly(std::span<LoadedFile> files, const ReadRequest& request) : files_(files), request_(request) {
    for (LoadedFile& file : files) {
      for (TripleBlock& block : file.graph->blocks) {
        blocks_.push_back(&block);
        starts_.push_back(starts_.back() + block.statements.size());
      }
    }
    if (starts_.back() > max_rows) {
      throw Error({.code = "limit",
                   .where = request.spec.where,
                   .message = fmt::format("{} has more than {} triples, which is the limit", request.spec.name,
                                          with_commas(max_rows)),
                   .hint = "check it in parts"});
    }
  }

  TablePtr finish(SourceFindings& findings) && {
    std::array<Column, 4> columns;
    {
      const MergedDictionaries nodes = merge(&TripleBlock::nodes);
      columns[subject_column] = recode(nodes, &CodedStatement::subject);
      columns[object_column] = recode(nodes, &CodedStatement::object);
    }
    columns[predicate_column] = recode(merge(&TripleBlock::predicates), &CodedStatement::predicate);
    columns[graph_column] = recode(merge(&TripleBlock::graphs), &CodedStatement::graph);

    const Buffer<RowId> repeats = find_repeated_rows(columns, request_.context);
    Table table{.name = request_.spec.name, .rows = starts_.back() - repeats.size()};
    mark_origins(repeats, table.origins, findings);
    if (!repeats.empty()) drop_rows(columns, repeats, request_.context);
    make_default_graph_null(columns[graph_column]);
    table.graph = facts(columns[graph_column]);
    for (const char* name : {"subject", "predicate", "object", "graph"}) {
      table.columns.push_back(share(std::move(columns[table.schema.size()])));
      table.schema.push_back({.name = name});
    }
    return std::make_shared<const Table>(std::move(table));
  }

 private:
  MergedDictionaries merge(DictionaryPtr TripleBlock::* member) {
    if (blocks_.empty()) return {.dictionary = std::make_shared<const Dictionary>()};
    std::vector<DictionaryPtr> texts;
    for (TripleBlock* block : blocks_) texts.push_back(std::move(block->*member));
    return merge_dictionaries(std::move(texts), request_.context);
  }

  Column recode(const MergedDictionaries& texts, BlockCode CodedStatement::* member) const {
    Column column{.size = starts_.back(), .dictionary = texts.dictionary};
    column.ints = IntVector(column.size, 0, std::max<std::size_t>(texts.dictionary->size(), 1) - 1);
    parallel_for(request_.context, blocks_.size(), [&](std::size_t block, unsigned) {
      const std::uint32_t* const codes = texts.codes_of(block);
      column.ints.visit([&]<typename T>(T* out) {
        out += starts_[block];
        for (const CodedStatement& statement : blocks_[block]->statements)
          *out++ = static_cast<T>(codes[statement.*member]);
      });
    });
    return column;
  }

  // Lets go of the blocks.
  void mark_origins(std::span<const RowId> repeats, Origins& origins, SourceFindings& findings) {
    findings.repeated_triples = repeats.size();
    RowId read = 0;
    RowId kept = 0;
    for (LoadedFile& file : files_) {
      if (!file.name.empty()) origins.start_file(kept, file.name);
      const RowId first = kept;
      std::uint64_t expected = 0;
      for (const TripleBlock& block : file.graph->blocks) {
        for (const CodedStatement& statement : block.statements) {
          const std::uint64_t line = block.lines_before + statement.line;
          if (const RowId dropped = read++ - kept; dropped < repeats.size() && repeats[dropped] == read - 1) {
            if (dropped == 0) findings.first_repeated_triple = {kept, file.name, line};
            continue;
          }
          if (line != expected) origins.mark_line(kept, line);
          expected = line == 0 ? 0 : line + 1;
          ++kept;
        }
      }
      findings.files[static_cast<std::size_t>(&file - files_.data())].rows = kept - first;
      file.graph->blocks.clear();
    }
  }

  static void make_default_graph_null(Column& names) {
    std::size_t unnamed = 0;
    while (unnamed < names.dictionary->size() && !(*names.dictionary)[unnamed].empty()) ++unnamed;
    names.states = Buffer<State>(names.size);
    names.ints.visit([&]<typename T>(const T* codes) {
      for (std::size_t row = 0; row < names.size; ++row) {
        names.states[row] = static_cast<std::size_t>(codes[row]) == unnamed ? State::null : State::value;
      }
    });
    names.count_states();
  }

  std::shared_ptr<const GraphFacts> facts(const Column& names) const {
    GraphFacts facts{.has_named_graphs = names.nulls < names.size, .separate_graphs = request_.options.separate_graphs};
    std::set<std::string_view> seen;
    for (const LoadedFile& file : files_) {
      for (const Prefix& prefix : file.graph->prefixes) {
        if (seen.insert(prefix.name).second) facts.prefixes.push_back(prefix);
      }
    }
    return std::make_shared<const GraphFacts>(std::move(facts));
  }

  std::span<LoadedFile> files_;
  const ReadRequest& request_;
  std::vector<TripleBlock*> blocks_;
  std::vector<std::size_t> starts_ = {0};  // the first row of each block, and the end of the last
};

}  // namespace

TablePtr assemble_graph_portion(std::span<LoadedFile> files, const ReadRequest& request, SourceFindings& findings) {
  return GraphAssembly(files, request).finish(findings);
}

Source assemble_graph(std::vector<LoadedFile> files, const ReadRequest& request, std::vector<SourceNote> notes) {
  SourceFindings findings = findings_of_files(files);
  Source source = gather_findings(files, findings, request.options, std::move(notes));
  source.table = assemble_graph_portion(files, request, findings);
  note_table(findings, source.notes);
  Reading reading = reading_of_files(files, request.spec);
  for (const Field& field : source.table->schema) reading.columns.push_back({field});
  reading.graph = *source.table->graph;
  if (request.spec.reading && request.spec.reading->graph) {
    const GraphFacts& known = *request.spec.reading->graph;
    reading.graph->prefixes = known.prefixes;
    reading.graph->has_named_graphs |= known.has_named_graphs;
  }
  source.reading = std::make_shared<const Reading>(std::move(reading));
  return source;
}

}  // namespace limno::rdf
