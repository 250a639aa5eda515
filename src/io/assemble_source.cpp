#include "io/assemble_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "io/assemble_column.h"
#include "io/conform.h"

namespace limno {
namespace {

// Where the blocks have one column.
struct Occurrences {
  const BlockColumn* first = nullptr;
  std::vector<std::pair<std::size_t, BlockColumn*>> in_blocks;
};

// Exports that were joined end to end have their header again among the rows.
std::optional<CellPlace> find_repeated_header(const Table& table) {
  std::vector<ColumnId> read;
  for (ColumnId id = 0; id < table.columns.size(); ++id) {
    if (table.columns[id]) read.push_back(id);
  }
  if (read.empty() || table.rows == 0 || !table.origins.line(0)) return std::nullopt;
  // A name would be a text or a misfit. The column with the fewest of those rules it out soonest.
  const auto texts_of = [&](ColumnId id) {
    const Column& column = *table.columns[id];
    return column.type.kind == Kind::text ? column.dictionary.get() : column.spellings.get();
  };
  const ColumnId probe =
      std::ranges::min(read, {}, [&](ColumnId id) { return texts_of(id) ? texts_of(id)->size() : 0; });
  const Dictionary* texts = texts_of(probe);
  if (texts == nullptr) return std::nullopt;
  std::size_t code = 0;
  while (code < texts->size() && (*texts)[code] != table.schema[probe].name) ++code;
  if (code == texts->size()) return std::nullopt;

  const Column& column = *table.columns[probe];
  const IntVector& codes = column.type.kind == Kind::text ? column.ints : column.spelling_codes;
  for (RowId row = 0; row < codes.size(); ++row) {
    const auto holds_name = [&](ColumnId id) { return table.columns[id]->spelling(row) == table.schema[id].name; };
    if (codes[row] != code || !std::ranges::all_of(read, holds_name)) continue;
    return CellPlace{row, table.origins.file(row), table.origins.line(row).value_or(0)};
  }
  return std::nullopt;
}

class Assembly {
 public:
  Assembly(std::span<LoadedFile> files, ColumnSet& columns)
      : files_(files), columns_(columns), request_(columns.request()) {
    table_.name = request_.spec.name;
    for (LoadedFile& file : files) {
      if (!file.name.empty()) table_.origins.start_file(static_cast<RowId>(table_.rows), file.name);
      for (Block& block : file.blocks) add_block(file, block);
    }
    table_.columns.resize(table_.schema.size());
  }

  const Schema& schema() const { return table_.schema; }

  Table finish(SourceFindings& findings) && {
    std::vector<AssembledColumn> made(occurrences_.size());
    const auto make = [&](std::size_t column, unsigned) { made[column] = make_column(occurrences_[column]); };
    // Long columns are made one at a time, by all threads, so that only one is ever held twice.
    if (table_.rows <= 2 * morsel_rows) {
      parallel_for(request_.context, made.size(), make);
    } else {
      for (std::size_t column = 0; column < made.size(); ++column) make(column, 0);
    }

    for (std::size_t id = 0; id < made.size(); ++id) {
      ColumnFindings& column = findings.columns.emplace_back(std::move(made[id].findings));
      if (!column.is_read) column.reading.field = table_.schema[id];
      column.key = occurrences_[id].first->key;
      for (const auto& occurrence : occurrences_[id].in_blocks) {
        const auto file = static_cast<std::uint32_t>(blocks_[occurrence.first].file - files_.data());
        if (column.files.empty() || column.files.back() != file) column.files.push_back(file);
      }
      table_.schema[id] = column.reading.field;
      table_.columns[id] = std::move(made[id].cells);
    }
    findings.repeated_header = find_repeated_header(table_);
    return std::move(table_);
  }

 private:
  [[noreturn]] void refuse(std::size_t limit, std::string_view what) const {
    throw Error(
        {.code = "limit",
         .where = request_.spec.where,
         .message = fmt::format("{} has more than {} {}, which is the limit", table_.name, with_commas(limit), what),
         .hint = "check it in parts"});
  }

  void add_block(const LoadedFile& file, Block& block) {
    if (table_.rows + block.rows > max_rows) refuse(max_rows, "rows");
    for (const LineMark mark : block.marks)
      table_.origins.mark_line(static_cast<RowId>(table_.rows + mark.row), mark.line);
    for (BlockColumn& column : block.columns) {
      const auto [place, is_new] = places_.emplace(column.key, occurrences_.size());
      if (is_new) {
        if (occurrences_.size() == max_columns) refuse(max_columns, "columns");
        occurrences_.push_back({&column});
        table_.schema.push_back({.name = column.name});
      }
      occurrences_[place->second].in_blocks.emplace_back(blocks_.size(), &column);
    }
    blocks_.push_back({&file, block.rows});
    table_.rows += block.rows;
  }

  AssembledColumn make_column(const Occurrences& occurrences) const {
    const BlockColumn& first = *occurrences.first;
    if (first.store == nullptr) return {};
    std::vector<Share> shares = blocks_;
    for (const auto& [block, column] : occurrences.in_blocks) shares[block].column = column;
    AssembledColumn made = assemble_column(first.name, *first.store, shares, table_.origins, request_.context);
    columns_.release(first.key);
    return made;
  }

  std::span<const LoadedFile> files_;
  ColumnSet& columns_;
  const ReadRequest& request_;
  Table table_;
  std::vector<Share> blocks_;
  std::vector<Occurrences> occurrences_;
  std::unordered_map<std::string_view, std::size_t> places_;  // in `occurrences_`, by key
};

}  // namespace

SourceFindings findings_of_files(std::span<const LoadedFile> files) {
  SourceFindings findings;
  for (const LoadedFile& file : files) {
    FileFindings& found = findings.files.emplace_back(FileFindings{.name = file.name, .notes = file.notes});
    for (const Block& block : file.blocks) found.rows += block.rows;
    const std::size_t wanted = SourceFindings::broken_shown - findings.first_broken.size();
    std::ranges::copy_n(file.broken.begin(), static_cast<std::ptrdiff_t>(std::min(wanted, file.broken.size())),
                        std::back_inserter(findings.first_broken));
    findings.broken += file.broken.size();
  }
  return findings;
}

Source gather_findings(std::span<LoadedFile> files, const SourceFindings& findings, const ReadOptions& options,
                       std::vector<SourceNote> notes) {
  Source source{.notes = std::move(notes)};
  for (LoadedFile& file : files) std::ranges::move(file.broken, std::back_inserter(source.broken));
  note_files(findings, options, source.notes);
  return source;
}

Table assemble_portion(std::span<LoadedFile> files, ColumnSet& columns, SourceFindings& findings) {
  return Assembly(files, columns).finish(findings);
}

Source assemble_source(std::vector<LoadedFile> files, ColumnSet& columns, std::vector<SourceNote> notes) {
  SourceFindings findings = findings_of_files(files);
  Source source = gather_findings(files, findings, columns.request().options, std::move(notes));
  Reading reading = reading_of_files(files, columns.request().spec);
  Assembly assembly(files, columns);
  columns.check_options_apply_to(assembly.schema());
  Table table = std::move(assembly).finish(findings);
  for (const ColumnFindings& column : findings.columns) reading.columns.push_back(column.reading);
  note_table(findings, source.notes);
  if (columns.request().spec.reading) conform(table, reading, files, columns.request());
  source.table = std::make_shared<const Table>(std::move(table));
  source.reading = std::make_shared<const Reading>(std::move(reading));
  return source;
}

}  // namespace limno
