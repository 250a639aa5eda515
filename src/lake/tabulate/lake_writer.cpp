#include "lake/tabulate/lake_writer.h"

#include <algorithm>

#include "io/table_writer.h"

namespace limno::lake {

void LakeWriter::write(TabulatedFile file, std::span<const ColumnPtr> columns) {
  // CSV has no types, so it takes each text to the letter.
  file.name += ".csv";
  file.rows = columns.front()->size;
  std::vector<OutputColumn> header;
  for (const TabulatedFile::Heading& heading : file.columns) header.push_back({.name = heading.name});
  const auto writer = open_table_writer(folder_ / file.name, std::move(header), CellStyle::faithful, context_);
  writer->write(columns);
  writer->commit();

  const std::scoped_lock lock(mutex_);
  files_.push_back(std::move(file));
  context_.progress("writing tables", files_.size(), 0);
}

void LakeWriter::hold(std::span<const RowId> triples) {
  const std::scoped_lock lock(mutex_);
  for (const RowId triple : triples) held_[triple] = true;
}

Tabulation LakeWriter::finish(std::size_t triples) && {
  std::ranges::sort(files_, {}, &TabulatedFile::name);
  const auto held = static_cast<std::size_t>(std::ranges::count(held_, true));
  return {.files = std::move(files_), .triples = triples, .left_out = triples - held};
}

}  // namespace limno::lake
