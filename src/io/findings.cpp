#include "io/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"

namespace limno {
namespace {

std::string type_name(Type type) {
  if (type.kind != Kind::decimal && type.scale == 0) return std::string(kind_name(type.kind));
  return fmt::format("{} with {}", kind_name(type.kind), counted(type.scale, "place"));
}

std::string quoted_briefly(std::string text) {
  constexpr std::size_t longest = 40;
  if (text.size() > longest) {
    std::size_t size = longest;
    while (size > 0 && is_continuation_byte(text[size])) --size;
    text.replace(size, std::string::npos, "…");
  }
  return fmt::format("\"{}\"", printable(text));
}

std::string cell_at(const SeenCell& cell) {
  const auto& [row, file, line] = cell.place;
  if (line > 0) return fmt::format("{} at {}:{}", quoted_briefly(cell.spelling), file, line);
  return fmt::format("{} at row {}{}{}", quoted_briefly(cell.spelling), row + 1, file.empty() ? "" : ", in ", file);
}

class ColumnNotes {
 public:
  ColumnNotes(const ColumnFindings& column, std::vector<SourceNote>& notes)
      : column_(column), field_(column.reading.field), notes_(notes) {}

  void add_all() {
    note_guesses();
    note_other_types();
    note_misfits();
    note_what_makes_it_text();
  }

 private:
  void note(const std::string& text, Severity severity = Severity::note) {
    notes_.push_back({severity, fmt::format("column '{}': {}", field_.name, text)});
  }

  void note_guesses() {
    const Inference& inference = column_.inference;
    if (inference.kept_as_codes)
      note("text, since it has digits that a number would not keep, such as a leading zero; `types` sets another type");
    if (inference.unsure_decimal_mark) {
      note(fmt::format("no value shows whether it has decimals or thousands, and the {} was taken for the decimal "
                       "mark; `decimal` settles it",
                       inference.decimal_comma ? "comma" : "point"),
           column_.expects_decimal_comma ? Severity::warn : Severity::note);
    } else if (inference.decimal_comma) {
      note("read with a decimal comma; `decimal` sets the mark");
    }
    if (inference.ambiguous_dates) {
      note(R"(no value shows whether the day or the month comes first; dates = "dmy" or "mdy" settles it)");
    } else if (inference.settled_day_order) {
      note(fmt::format("read with the {} first; `dates` sets the order",
                       inference.reading.day_order == DayOrder::day_first ? "day" : "month"));
    }
    if (inference.short_years) note("two-digit years were read as 1969 to 2068");
    if (column_.usual_markers > 0) {
      note(fmt::format(R"(read {} such as NA or NULL as null; nulls = ("") turns that off)",
                       counted(column_.usual_markers, "marker")));
    }
  }

  void note_other_types() {
    const auto found =
        std::ranges::find_if(column_.stored_types, [&](const StoredType& own) { return own.type != field_.type; });
    if (!column_.tells_of_widening || found == column_.stored_types.end()) return;
    const std::string own = fmt::format("it is {} in {}", type_name(found->type), found->file);
    if (field_.type.kind == Kind::text) {
      note(fmt::format("{}, but no type holds the values of all the files, so it is text; `types` sets another", own));
    } else {
      note(fmt::format("{}, and was widened to {} to match the other files", own, type_name(field_.type)));
    }
  }

  void note_misfits() {
    const OddCells& odd = column_.odd_cells;
    if (odd.misfits == 0) return;
    const bool declared = field_.typing == Typing::declared;
    std::string examples;
    for (const SeenCell& cell : odd.first_misfits) examples += (examples.empty() ? "" : ", ") + cell_at(cell);
    note(fmt::format("{} not {} {}: {}{}; `types` and `nulls` say how to read it",
                     counted(odd.misfits, "cell does", "cells do"), declared ? "fit the declared type" : "fit the type",
                     kind_name(field_.type.kind), examples, odd.misfits > OddCells::shown ? " and more" : ""),
         declared ? Severity::fail : Severity::note);
  }

  void note_what_makes_it_text() {
    const std::optional<SeenCell>& cell = column_.odd_cells.first_unlike_most;
    if (!field_.mostly || !cell) return;
    note(
        fmt::format("text, since most values are of the type {} but some are not, such as {}; `types` and "
                    "`nulls` say how to read it",
                    kind_name(field_.mostly->kind), cell_at(*cell)));
  }

  const ColumnFindings& column_;
  const Field& field_;
  std::vector<SourceNote>& notes_;
};

std::string list_names(std::span<const std::string> names) {
  constexpr std::size_t shown = 5;
  std::string list = names.size() == 1 ? "column" : "columns";
  for (std::size_t i = 0; i < std::min(names.size(), shown); ++i)
    list += fmt::format("{} '{}'", i == 0 ? "" : ",", names[i]);
  return names.size() > shown ? fmt::format("{} and {} more", list, with_commas(names.size() - shown)) : list;
}

// What many files have in common is said once, and there is an end to what they do not.
void add_notes_of_files(std::span<const FileFindings> files, std::vector<SourceNote>& notes) {
  struct Group {
    const FileFindings* first = nullptr;
    Severity severity = Severity::note;
    std::string_view text;  // after the file's name, if it starts with that
    std::size_t others = 0;
  };
  std::vector<Group> groups;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const FileFindings& file : files) {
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

void note_broken_rows(const SourceFindings& findings, const ReadOptions& options, std::vector<SourceNote>& notes) {
  if (findings.broken == 0) return;
  std::string list;
  for (const BrokenRow& row : findings.first_broken) {
    list += fmt::format("{}{}:{} ({})", list.empty() ? "" : ", ", row.file, row.line, row.cause);
  }
  notes.push_back({options.warn_of_bad_rows ? Severity::warn : Severity::fail,
                   fmt::format("{} left out: {}{}{}", counted(findings.broken, "broken row was", "broken rows were"),
                               list, findings.broken > findings.first_broken.size() ? " and more" : "",
                               options.warn_of_bad_rows ? "" : R"(; bad_rows = "warn" lets the source pass)")});
}

// Columns that the same files lack share a note.
void note_missing_columns(const SourceFindings& findings, std::vector<SourceNote>& notes) {
  const std::size_t files = findings.files.size();
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  bool any_in_all = false;
  for (const ColumnFindings& column : findings.columns) {
    const std::vector<std::uint32_t>& having = column.files;
    any_in_all = any_in_all || having.size() == files;
    if (having.size() == files) continue;
    std::size_t first = 0;
    while (first < having.size() && having[first] == first) ++first;
    std::string lacking = findings.files[first].name;
    if (files - having.size() > 1) lacking += " and " + counted(files - having.size() - 1, "other file");
    if (groups.empty() || groups.back().first != lacking)
      groups.emplace_back(std::move(lacking), std::vector<std::string>());
    groups.back().second.push_back(column.reading.field.name);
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
                                         counted(files, "file"))});
  }
}

void note_clean_ups(std::span<const ColumnFindings> columns, std::vector<SourceNote>& notes) {
  std::vector<std::string> trimmed;
  std::vector<std::string> normalised;
  for (const ColumnFindings& column : columns) {
    if (column.clean_ups.trimmed) trimmed.push_back(column.reading.field.name);
    if (column.clean_ups.normalised) normalised.push_back(column.reading.field.name);
  }
  if (!trimmed.empty())
    notes.push_back({.text = list_names(trimmed) + ": outer spaces were trimmed; trim = false keeps them"});
  if (!normalised.empty()) {
    notes.push_back(
        {.text = list_names(normalised) + ": text was brought to Unicode's NFC; trim = false keeps it as it is"});
  }
}

SourceNote note_of_repeats(std::uint64_t count, const CellPlace& first) {
  const std::string place =
      first.line > 0 ? fmt::format(" ({}{}:{})", count > 1 ? "the first at " : "", first.file, first.line) : "";
  return {.text = fmt::format("{} dropped{}, since a graph holds each triple once",
                              counted(count, "repeated triple was", "repeated triples were"), place)};
}

}  // namespace

void OddCells::add(const OddCells& later) {
  misfits += later.misfits;
  for (const SeenCell& cell : later.first_misfits) {
    if (first_misfits.size() < shown) first_misfits.push_back(cell);
  }
  if (!first_unlike_most) first_unlike_most = later.first_unlike_most;
}

OddCells find_odd_cells(const Column& column, const std::function<CellPlace(RowId)>& place_of) {
  OddCells odd{.misfits = column.misfits};
  const State* at = column.states.begin();
  for (std::size_t i = 0; i < std::min(OddCells::shown, column.misfits); ++i, ++at) {
    at = std::find(at, column.states.end(), State::misfit);
    const auto row = static_cast<RowId>(at - column.states.begin());
    odd.first_misfits.push_back({column.spelling(row), place_of(row)});
  }
  for (RowId row = 0; column.reread && column.reread->misfits > 0 && row < column.size; ++row) {
    if (column.reread->state(static_cast<std::size_t>(column.ints[row])) != State::misfit) continue;
    if (column.state(row) != State::value) continue;
    odd.first_unlike_most = SeenCell{column.spelling(row), place_of(row)};
    break;
  }
  return odd;
}

void ColumnFindings::take_inference(const Inference& found) {
  inference = found;
  Field& field = reading.field;
  field.type = found.is_text() ? Type() : found.reading.type;
  field.typing = Typing::inferred;
  field.untyped = found.untyped;
  field.ambiguous_dates = found.ambiguous_dates;
  field.mostly = found.mostly ? std::optional(found.reading.type) : std::nullopt;
  reading.decimal_mark = found.reading.decimal_mark;
  reading.month_first = found.reading.day_order == DayOrder::month_first;
}

void note_column(const ColumnFindings& column, std::vector<SourceNote>& notes) { ColumnNotes(column, notes).add_all(); }

void note_files(const SourceFindings& findings, const ReadOptions& options, std::vector<SourceNote>& notes) {
  note_broken_rows(findings, options, notes);
  add_notes_of_files(findings.files, notes);
}

void note_table(const SourceFindings& findings, std::vector<SourceNote>& notes) {
  note_missing_columns(findings, notes);
  for (const ColumnFindings& column : findings.columns) note_column(column, notes);
  note_clean_ups(findings.columns, notes);
  if (const std::optional<CellPlace>& place = findings.repeated_header) {
    notes.push_back({.text = fmt::format("{}:{} looks like the header again, and is read as data; give exports that "
                                         "were joined as a folder of files instead",
                                         place->file, place->line)});
  }
  if (findings.repeated_triples > 0) {
    notes.push_back(note_of_repeats(findings.repeated_triples, findings.first_repeated_triple));
  }
}

}  // namespace limno
