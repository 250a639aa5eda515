#include "workspace/widen.h"

#include <algorithm>

#include "workspace/ledger.h"

namespace limno {

const Workspace::Source* find_source(const Workspace& workspace, std::string_view name) {
  const std::span<const Workspace::Source> sources = workspace.sources();
  if (name.empty()) return sources.size() == 1 ? sources.data() : nullptr;
  auto found = std::ranges::find(sources, name, &Workspace::Source::name);
  if (found == sources.end())
    found = std::ranges::find(sources, fold_name(name), [](const auto& source) { return fold_name(source.name); });
  return found != sources.end() ? &*found : nullptr;
}

SourceSpec spec_for_changes(const Workspace& workspace, const std::string& source) {
  const SourceSpec& own = find_source(workspace, source)->spec;
  auto reading = std::make_shared<Reading>(*own.reading);
  reading->change = workspace.store().commits();
  reading->files.resize(std::min<std::size_t>(reading->files.size(), 1));
  // A change file has a dialect of its own, even if it is called as one of the source's files.
  for (FileReading& file : reading->files) file.name.clear();
  return {.name = own.name, .column_names = own.column_names, .options = own.options, .reading = std::move(reading)};
}

void widen_source(Workspace& workspace, const std::string& source, const Reading& wider, const Context& context) {
  const Workspace::Source& narrow = *find_source(workspace, source);
  if (have_same_types(*narrow.spec.reading, wider)) return;
  auto reading = std::make_shared<Reading>(*narrow.spec.reading);
  reading->columns = wider.columns;
  SourceSpec spec = narrow.spec;
  spec.reading = reading;
  if (const TablePtr aside = set_aside_rows(workspace.store(), spec.name, narrow.schema, context))
    put_set_aside_rows(workspace.store(), spec.name, rescale_rows(*aside, spec, context).table);
  Definition definition = workspace.definition();
  FrozenSource& frozen = definition.sources.at(spec.name);
  frozen.schema = reading->schema();
  frozen.reading = reading;
  workspace.define(std::move(definition), {{spec.name, rescale_rows(*workspace.table(narrow), spec, context).table}},
                   {}, {});
}

}  // namespace limno
