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

std::string list_names(std::span<const std::string> names) {
  constexpr std::size_t shown = 5;
  std::string list = names.size() == 1 ? "column" : "columns";
  for (std::size_t i = 0; i < std::min(names.size(), shown); ++i)
    list += fmt::format("{} '{}'", i == 0 ? "" : ",", names[i]);
  return names.size() > shown ? fmt::format("{} and {} more", list, with_commas(names.size() - shown)) : list;
}

// What many files have in common is said once, and there is an end to what they do not.
void add_notes_of_files(std::span<const LoadedFile> files, std::vector<SourceNote>& notes) {
  struct Group {
    const LoadedFile* first = nullptr;
    Severity severity = Severity::note;
    std::string_view text;  // after the file's name, if it starts with that
    std::size_t others = 0;
  };
  std::vector<Group> groups;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const LoadedFile& file : files) {
    for (const SourceNote& note : file.notes) {
      const bool named = note.text.starts_with(file.name + ": ");
      const std::string_view text = std::string_view(note.text).substr(named ? file.name.size() : 0);
      const auto [place, is_new] = places.emplace(text, groups.size());
      if (is_new) groups.push_back({named ? &file : nullptr, note.severity, text});
      if (!is_new) ++groups[place->second].others;
    }
  }
  constexpr std::size_t most = 40;
  if (groups.size() > most) std::ranges::stable_sort(groups, std::greater(), &Group::severity);
  for (const Group& group : std::span(groups).first(std::min(groups.size(), most))) {
    std::string subject = group.first != nullptr ? group.first->name : "";
    if (group.first != nullptr && group.others > 0) subject += " and " + counted(group.others, "other file");
    notes.push_back({group.severity, subject + std::string(group.text)});
  }
  if (groups.size() > most) {
    notes.push_back({groups[most].severity, counted(groups.size() - most, "more note") + " on single files not shown"});
  }
}

void note_broken_rows(const ReadOptions& options, Source& source) {
  if (source.broken.empty()) return;
  constexpr std::size_t shown = 5;
  std::string list;
  for (const BrokenRow& row : std::span(source.broken).first(std::min(source.broken.size(), shown))) {
    list += fmt::format("{}{}:{} ({})", list.empty() ? "" : ", ", row.file, row.line, row.cause);
  }
  source.notes.push_back(
      {options.warn_of_bad_rows ? Severity::warn : Severity::fail,
       fmt::format("{} left out: {}{}{}", counted(source.broken.size(), "broken row was", "broken rows were"), list,
                   source.broken.size() > shown ? " and more" : "",
                   options.warn_of_bad_rows ? "" : R"(; bad_rows = "warn" lets the source pass)")});
}

// Exports that were joined end to end have their header again among the rows.
void note_repeated_header(const Table& table, std::vector<SourceNote>& notes) {
  std::vector<ColumnId> read;
  for (ColumnId id = 0; id < table.columns.size(); ++id) {
    if (table.columns[id]) read.push_back(id);
  }
  if (read.empty() || table.rows == 0 || !table.origins.line(0)) return;
  // A name would be a text or a misfit. The column with the fewest of those rules it out soonest.
  const auto texts_of = [&](ColumnId id) {
    const Column& column = *table.columns[id];
    return column.type.kind == Kind::text ? column.dictionary.get() : column.spellings.get();
  };
  const ColumnId probe =
      std::ranges::min(read, {}, [&](ColumnId id) { return texts_of(id) ? texts_of(id)->size() : 0; });
  const Dictionary* texts = texts_of(probe);
  if (texts == nullptr) return;
  std::size_t code = 0;
  while (code < texts->size() && (*texts)[code] != table.schema[probe].name) ++code;
  if (code == texts->size()) return;

  const Column& column = *table.columns[probe];
  const IntVector& codes = column.type.kind == Kind::text ? column.ints : column.spelling_codes;
  for (RowId row = 0; row < codes.size(); ++row) {
    const auto holds_name = [&](ColumnId id) { return table.columns[id]->spelling(row) == table.schema[id].name; };
    if (codes[row] != code || !std::ranges::all_of(read, holds_name)) continue;
    notes.push_back(
        {.text = fmt::format("{}:{} looks like the header again, and is read as data; give exports that were "
                             "joined as a folder of files instead",
                             table.origins.file(row), table.origins.line(row).value_or(0))});
    return;
  }
}

class Assembly {
 public:
  Assembly(std::span<LoadedFile> files, ColumnSet& columns) : columns_(columns), request_(columns.request()) {
    table_.name = request_.spec.name;
    for (LoadedFile& file : files) {
      if (!file.name.empty()) table_.origins.start_file(static_cast<RowId>(table_.rows), file.name);
      for (Block& block : file.blocks) add_block(file, block);
    }
    columns.check_options_apply_to(table_.schema);
    table_.columns.resize(table_.schema.size());
  }

  Table finish(std::vector<SourceNote>& notes, Reading& reading) && {
    std::vector<AssembledColumn> made(occurrences_.size());
    const auto make = [&](std::size_t column, unsigned) { made[column] = make_column(occurrences_[column]); };
    // Long columns are made one at a time, by all threads, so that only one is ever held twice.
    if (table_.rows <= 2 * morsel_rows) {
      parallel_for(request_.context, made.size(), make);
    } else {
      for (std::size_t column = 0; column < made.size(); ++column) make(column, 0);
    }

    note_missing_columns(notes);
    std::vector<std::string> trimmed;
    std::vector<std::string> normalised;
    for (std::size_t column = 0; column < made.size(); ++column) {
      AssembledColumn& own = made[column];
      reading.columns.push_back({own.cells ? own.field : table_.schema[column], own.decimal_mark, own.month_first});
      if (!own.cells) continue;
      if (own.clean_ups.trimmed) trimmed.push_back(own.field.name);
      if (own.clean_ups.normalised) normalised.push_back(own.field.name);
      std::ranges::move(own.notes, std::back_inserter(notes));
      table_.schema[column] = std::move(own.field);
      table_.columns[column] = std::move(own.cells);
    }
    if (!trimmed.empty())
      notes.push_back({.text = list_names(trimmed) + ": outer spaces were trimmed; trim = false keeps them"});
    if (!normalised.empty()) {
      notes.push_back(
          {.text = list_names(normalised) + ": text was brought to Unicode's NFC; trim = false keeps it as it is"});
    }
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

  // Columns that the same files lack share a note.
  void note_missing_columns(std::vector<SourceNote>& notes) const {
    std::vector<const LoadedFile*> files;
    for (const Share& block : blocks_) {
      if (files.empty() || files.back() != block.file) files.push_back(block.file);
    }
    std::vector<std::pair<std::string, std::vector<std::string>>> groups;
    bool any_in_all = false;
    for (const Occurrences& column : occurrences_) {
      std::vector<const LoadedFile*> having;
      for (const auto& occurrence : column.in_blocks) having.push_back(blocks_[occurrence.first].file);
      having.erase(std::ranges::unique(having).begin(), having.end());
      any_in_all = any_in_all || having.size() == files.size();
      if (having.size() == files.size()) continue;
      std::string lacking = (*std::ranges::mismatch(files, having).in1)->name;
      if (files.size() - having.size() > 1)
        lacking += " and " + counted(files.size() - having.size() - 1, "other file");
      if (groups.empty() || groups.back().first != lacking)
        groups.emplace_back(std::move(lacking), std::vector<std::string>());
      groups.back().second.push_back(column.first->name);
    }
    constexpr std::size_t most = 10;
    for (const auto& [lacking, names] : std::span(groups).first(std::min(groups.size(), most))) {
      notes.push_back({.text = fmt::format("{}: missing from {}, and null there", list_names(names), lacking)});
    }
    if (groups.size() > most) {
      notes.push_back({.text = counted(groups.size() - most, "more note") + " on missing columns not shown"});
    }
    if (!any_in_all && groups.size() > 1) {
      notes.push_back({.text = fmt::format("{} were read as one table, though no column is in all of them; if they "
                                           "are different tables, give each as a source of its own",
                                           counted(files.size(), "file"))});
    }
  }

  ColumnSet& columns_;
  const ReadRequest& request_;
  Table table_;
  std::vector<Share> blocks_;
  std::vector<Occurrences> occurrences_;
  std::unordered_map<std::string_view, std::size_t> places_;  // in `occurrences_`, by key
};

}  // namespace

Source gather_findings(std::span<LoadedFile> files, const ReadOptions& options, std::vector<SourceNote> notes) {
  Source source{.notes = std::move(notes)};
  for (LoadedFile& file : files) std::ranges::move(file.broken, std::back_inserter(source.broken));
  note_broken_rows(options, source);
  add_notes_of_files(files, source.notes);
  return source;
}

Source assemble_source(std::vector<LoadedFile> files, ColumnSet& columns, std::vector<SourceNote> notes) {
  Source source = gather_findings(files, columns.request().options, std::move(notes));
  Reading reading = reading_of_files(files, columns.request().spec);
  Table table = Assembly(files, columns).finish(source.notes, reading);
  note_repeated_header(table, source.notes);
  if (columns.request().spec.reading) conform(table, reading, files, columns.request());
  source.table = std::make_shared<const Table>(std::move(table));
  source.reading = std::make_shared<const Reading>(std::move(reading));
  return source;
}

}  // namespace limno
