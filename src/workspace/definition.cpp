#include "workspace/definition.h"

#include <fmt/format.h>

#include "base/text.h"
#include "io/location.h"

namespace limno {
namespace {

// The reader's note on a column's misfits names rows that may be gone by now, so it gives way to a plain count.
void renew_misfit_note(std::vector<SourceNote>& notes, const Field& field, std::uint64_t misfits) {
  const bool declared = field.typing == Typing::declared;
  const std::string column = fmt::format("column '{}': ", field.name);
  const std::string flaw =
      fmt::format("not fit the {}type {}", declared ? "declared " : "", kind_name(field.type.kind));
  std::erase_if(notes, [&](const SourceNote& note) {
    return note.text.starts_with(column) && note.text.find(flaw) != std::string::npos;
  });
  if (misfits == 0) return;
  notes.push_back(
      {declared ? Severity::fail : Severity::note,
       fmt::format("{}{} {}; `limno suspects` lists them{}", column, counted(misfits, "cell does", "cells do"), flaw,
                   declared ? "" : ", and `limno sync --retype` works out the types again")});
}

}  // namespace

FrozenSource freeze_source(const Source& source, std::string_view given_location) {
  const Table& table = *source.table;
  FrozenSource frozen{.schema = table.schema,
                      .graph = table.graph ? std::optional(*table.graph) : std::nullopt,
                      .location = without_secrets(given_location),
                      .reading = source.reading,
                      .notes = source.notes,
                      .bad_rows = source.broken.size(),
                      .files = table.origins.files().size()};
  for (const ColumnPtr& column : table.columns) frozen.misfits.push_back(column->misfits);
  return frozen;
}

bool recount_misfits(FrozenSource& source, const Table* removed, const Table* added) {
  bool changed = false;
  for (ColumnId id = 0; id < source.schema.size(); ++id) {
    const std::size_t gone = removed != nullptr ? removed->columns[id]->misfits : 0;
    const std::size_t come = added != nullptr ? added->columns[id]->misfits : 0;
    if (gone == 0 && come == 0) continue;
    source.misfits[id] += come - gone;
    renew_misfit_note(source.notes, source.schema[id], source.misfits[id]);
    changed = true;
  }
  return changed;
}

}  // namespace limno
