#include "api/pending_work.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "api/loaded_rules.h"
#include "io/loans.h"
#include "rules/revision.h"
#include "workspace/ledger.h"

namespace limno {
namespace {

std::string_view word_for(Revision::Change change) {
  if (change == Revision::Change::added) return "new";
  return change == Revision::Change::removed ? "removed" : "edited";
}

void add_edits(const Workspace& workspace, PendingWork& pending) {
  const Definition& definition = workspace.definition();
  const std::filesystem::path path = located_from(definition.home, definition.texts.front().name);
  CheckReport unheeded;
  RulesFile file;
  const auto error = attempt([&] { file = open_rules(path, {}, {}, unheeded, &workspace.loans()); });
  pending.rules_file = error || !file.syntax.mistakes.empty() ? "broken" : "edited";
  if (pending.rules_file == "broken") return;

  const Revision revision(definition.texts, file.texts, definition.home);
  for (const Revision::Entry& rule : revision.rules()) {
    if (rule.change != Revision::Change::none) pending.rules.push_back({rule.name, word_for(rule.change)});
  }
  for (const SourceNeed& need : file.sources) {
    if (!definition.sources.contains(need.spec.name)) pending.sources.push_back({need.spec.name, "new"});
  }
  for (const Revision::Entry& source : revision.sources()) {
    if (source.change == Revision::Change::none || !definition.sources.contains(source.name)) continue;
    pending.sources.push_back({source.name, source.change == Revision::Change::removed ? "removed" : "edited"});
  }
}

}  // namespace

PendingWork find_pending(const Workspace& workspace) {
  PendingWork pending;
  if (workspace.edited_rules_file()) add_edits(workspace, pending);
  for (const Workspace::Source& source : workspace.sources()) {
    if (source.unreachable || std::ranges::count(pending.sources, source.name, &PendingWork::Item::name) > 0) continue;
    if (changed_file(workspace.store(), source.spec)) pending.sources.push_back({source.name, "data"});
  }
  return pending;
}

std::optional<std::string> pending_remark(const PendingWork& pending) {
  constexpr std::size_t most_named = 10;
  std::vector<std::string> items;
  for (const auto& [name, change] : pending.rules) items.push_back(fmt::format("rule {} ({})", name, change));
  for (const auto& [name, change] : pending.sources)
    items.push_back(fmt::format("source {} ({})", name, change == "data" ? "changed data" : change));
  if (items.empty()) return std::nullopt;
  if (const std::size_t count = items.size(); count > most_named) {
    items.resize(most_named);
    items.push_back(fmt::format("and {} more", count - most_named));
  }
  return fmt::format("pending: {}", fmt::join(items, ", "));
}

void remark_on_changed_data(const Workspace& workspace, const std::filesystem::path& folder, Report& report) {
  for (const Workspace::Source& source : workspace.sources()) {
    if (source.unreachable) continue;
    const std::optional<std::string> changed = changed_file(workspace.store(), source.spec);
    if (!changed) continue;
    report.remarks.push_back(
        fmt::format("{} has changed since it was read, and the rows and lines here are the old ones; "
                    "`limno sync {}` takes that in",
                    *changed, folder.string()));
    return;
  }
}

}  // namespace limno
