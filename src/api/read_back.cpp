#include "api/read_back.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "api/run_job.h"
#include "api/text_as_read.h"
#include "report/wording.h"

namespace limno {
namespace {

SourceSpec spec_for(const std::filesystem::path& file, const SourceSpec& target, const Schema& schema) {
  SourceSpec spec{.name = target.name, .location = file.filename(), .base = file.parent_path()};
  spec.options = target.options.of_cells();
  const auto is_unlisted = [&](const DeclaredType& type) { return find_columns(schema, type.column).empty(); };
  std::erase_if(spec.options.types, is_unlisted);
  for (const Field& field : schema) {
    const auto is_its_type = [&](const DeclaredType& type) { return fold_name(type.column) == fold_name(field.name); };
    if (field.type.kind == Kind::text || field.type.kind == Kind::duration) continue;
    if (std::ranges::none_of(spec.options.types, is_its_type))
      spec.options.types.push_back({field.name, field.type.kind});
  }
  return spec;
}

// Text that looks like numbers is compared as it was written.
std::size_t first_difference(const Column& read, std::span<const warehouse::Term> written, Type type,
                             warehouse::Constants& constants, const Context& context) {
  if (read.type.kind == type.kind) {
    const Buffer<warehouse::Term> terms = constants.encode(read, context);
    return static_cast<std::size_t>(std::ranges::mismatch(written, terms).in1 - written.begin());
  }
  const auto is_kept = [&](std::size_t row) {
    if (read.state(row) == State::null) return written[row] == warehouse::null_term;
    return read.spelling(row) == to_text(constants.decode(written[row], type));
  };
  std::size_t row = 0;
  while (row < written.size() && is_kept(row)) ++row;
  return row;
}

// Two rows whose texts are spellings of one value, such as 1.1 and 1.10.
std::optional<std::pair<std::size_t, std::size_t>> merged_texts(const Column& read,
                                                                std::span<const warehouse::Term> written,
                                                                warehouse::Constants& constants,
                                                                const Context& context) {
  if (read.spelling_codes.empty() && read.places.empty()) return std::nullopt;
  const Buffer<warehouse::Term> values = constants.encode(read, context);
  std::unordered_map<warehouse::Term, std::size_t> first_rows;
  for (std::size_t row = 0; row < written.size(); ++row) {
    if (values[row] == warehouse::null_term) continue;
    const std::size_t first = first_rows.try_emplace(values[row], row).first->second;
    if (written[first] != written[row]) return std::pair(first, row);
  }
  return std::nullopt;
}

std::string remedy_for(const Field& field, const Value& value, const ReadOptions& options) {
  return field.type.kind == Kind::text ? how_to_keep_text(value.text, options)
                                       : "the target's options ask for another spelling";
}

}  // namespace

std::vector<std::string> read_back(const std::filesystem::path& file, const SourceSpec& target, const Schema& schema,
                                   std::span<const ColumnId> key, const warehouse::Facts& facts,
                                   warehouse::Constants& constants, const Context& context) {
  TablePtr table;
  const auto failure =
      attempt([&] { table = read_source(spec_for(file, target, schema), {.all = true}, context).table; });
  if (failure || table->rows != facts.size || table->schema.size() != schema.size()) {
    return {fmt::format("{} does not read back with the options of its target: {}", file.filename().string(),
                        failure ? failure->message : "its rows or columns come out otherwise")};
  }
  std::vector<std::string> remarks;
  for (ColumnId id = 0; id < schema.size(); ++id) {
    const Field& field = schema[id];
    const Column& read = *table->columns[id];
    if (field.type.kind == Kind::text && read.type.kind != Kind::text && std::ranges::count(key, id) > 0) {
      if (const auto rows = merged_texts(read, facts.columns[id], constants, context)) {
        remarks.push_back(fmt::format(R"({}.{} holds "{}" and "{}", which the check of its key would read as one {}; )"
                                      "declare that column of the target as text",
                                      target.name, field.name, read.spelling(rows->first), read.spelling(rows->second),
                                      kind_name(read.type.kind)));
      }
    }
    const std::size_t row = first_difference(read, facts.columns[id], field.type, constants, context);
    if (row == facts.size) continue;
    const auto shown = [](const Value& cell) { return value_text({"", to_text(cell), cell.type.kind, cell.state}); };
    const Value value = constants.decode(facts.columns[id][row], field.type);
    remarks.push_back(fmt::format("{}.{} holds {}, which `reconcile` would read from row {} of {} as {}; {}",
                                  target.name, field.name, shown(value), row + 1, file.filename().string(),
                                  shown(read.value(row)), remedy_for(field, value, target.options)));
  }
  return remarks;
}

}  // namespace limno
