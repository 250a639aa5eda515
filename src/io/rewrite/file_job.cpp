#include "io/rewrite/file_job.h"

#include <algorithm>

namespace limno::rewrite {

std::size_t FileJob::rows() const {
  const std::vector<Origins::File>& files = table().origins.files();
  return (index + 1 < files.size() ? files[index + 1].first_row : table().rows) - first_row();
}

bool FileJob::refuse_namesake(Edit& edit) const {
  if (table().columns[*edit.column]->state(edit.row) != State::null) return false;
  const auto folded = [](const Field& field) { return fold_name(field.name); };
  if (std::ranges::count(table().schema, folded(table().schema[*edit.column]), folded) == 1) return false;
  edit.refusal = "another column has all but the same name";
  return true;
}

std::optional<std::size_t> FileJob::find_column(Edit& edit, std::span<const std::string> names) const {
  if (table().origins.files().size() > 1 && refuse_namesake(edit)) return std::nullopt;
  if (!request.spec.column_names.empty()) names = request.spec.column_names;
  const std::string& name = table().schema[*edit.column].name;
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, fold_name(name), fold_name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  edit.refusal = "the column is not in the file itself";
  return std::nullopt;
}

std::span<Edit* const> take_row(std::span<Edit* const>& edits) {
  std::size_t count = 1;
  while (count < edits.size() && edits[count]->row == edits.front()->row) ++count;
  const auto taken = edits.first(count);
  edits = edits.subspan(count);
  return taken;
}

void refuse_changed(const std::string& file) {
  throw Error({.code = "changed-file",
               .message = file + " has changed since it was read, so nothing was written",
               .hint = "try again when nothing is writing to it"});
}

}  // namespace limno::rewrite
