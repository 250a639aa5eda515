#include <fmt/format.h>

#include "io/arrow_import.h"
#include "io/columnar/arrow_module.h"
#include "io/rewrite/file_job.h"
#include "io/rewrite/packed_file.h"
#include "table/parse_value.h"

namespace limno::rewrite {

bool rewrite_columnar(const FileJob& job, bool parquet) {
  const ColumnarFormat format = parquet ? ColumnarFormat::parquet : ColumnarFormat::ipc;
  const Context& context = job.request.context;
  const FilePtr file = job.input.random_access(context);
  const ArrowModule& arrow = arrow_module();
  ColumnPaths columns;
  call_arrow("unreadable-file", job.input.name(), "try again when nothing is writing to it",
             [&] { columns = column_paths(arrow.open_columnar(file, format)->schema(), job.input.name()); });

  std::vector<ColumnarEdit> changes;
  std::vector<Edit*> edits;
  for (Edit* edit : job.edits) {
    ColumnarEdit change{.row = edit->row - job.first_row(), .text = edit->text};
    if (edit->column) {
      const std::optional<std::size_t> column = job.find_column(*edit, columns.names);
      if (!column) continue;
      change.path = columns.paths[*column];
      const Kind kind = job.table().schema[*edit->column].type.kind;
      const std::optional<Value> value = kind == Kind::text ? std::nullopt : parse_value(edit->text, kind);
      change.canonical = value ? to_text(*value) : edit->text;
    }
    changes.push_back(std::move(change));
    edits.push_back(edit);
  }
  if (changes.empty()) return false;

  PackedFile copy(job.target, job.input.compression());
  // Arrow would swallow what its sink throws as it closes.
  std::exception_ptr failure;
  const auto sink = [&](std::string_view bytes) {
    try {
      context.check_cancelled();
      copy.write(bytes);
    } catch (...) {
      if (!failure) failure = std::current_exception();
      throw;
    }
  };
  try {
    arrow.copy_columnar(file, format, changes, sink);
  } catch (const std::runtime_error& error) {
    if (!failure) throw NotRewritable(fmt::format("{} cannot be written again: {}", job.input.name(), error.what()));
  } catch (...) {
    if (!failure) throw;
  }
  if (failure) std::rethrow_exception(failure);
  copy.commit();
  for (std::size_t i = 0; i < edits.size(); ++i) {
    if (changes[i].refused)
      edits[i]->refusal = "the type in which the file stores the column cannot hold the new value";
  }
  return true;
}

}  // namespace limno::rewrite
