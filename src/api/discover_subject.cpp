#include "api/discover_subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/graph_views.h"
#include "base/text.h"
#include "discover/families.h"
#include "repair/suspects.h"
#include "rules/parse.h"

namespace limno {

using namespace discovery;

namespace {

constexpr double longest_time = 7 * 24 * 3600;

BoundText bind_text(const syntax::File& file, std::span<const NamedTable> sources, const Job& job) {
  LoadedRules loaded;
  SourceSchemas schemas;
  for (const auto& [name, table, excerpt] : sources) {
    loaded.sources.push_back({.name = name, .source = {.table = table}});
    schemas[name] = table->schema;
  }
  GraphViews views(loaded, job);
  BoundProgram bound = limno::bind(file, schemas, job.now, job.context, std::bind_front(&GraphViews::add, &views));
  views.list_tables(bound.program);
  return {std::move(bound), std::move(loaded.tables)};
}

std::vector<SuspectCell> likely_suspects(const ir::Program& program, Engine& engine,
                                         std::span<const Detection* const> detections, const Context& context) {
  std::vector<SuspectCell> cells;
  for (const blame::Suspect& suspect :
       blame::find_suspects(program, engine, detections, {.only_likely = true, .reasons = false}, context).ranked) {
    cells.push_back({suspect.cell.relation, suspect.cell.row, suspect.cell.column});
  }
  return cells;
}

}  // namespace

Settings discovery_settings(const DiscoverOptions& options) {
  Settings settings{.seed = options.seed.value_or(0), .min_confidence = options.min_confidence};
  settings.max_rules = options.top.value_or(settings.max_rules);
  settings.seconds = std::min(options.seconds.value_or(settings.seconds), longest_time);
  if (settings.max_rules == 0) refuse_option("a file of no rules was asked for", "give --top a number from 1 up");
  if (std::isnan(settings.seconds) || settings.seconds <= 0) {
    refuse_option("the time limit must be more than 0 seconds", "write it as in --time 30");
  }
  const double confidence = options.min_confidence.value_or(1);
  if (std::isnan(confidence) || confidence <= 0 || confidence > 1) {
    refuse_option(fmt::format("a confidence is above 0 and at most 1, not {}", confidence), "write 0.95 for 95%");
  }
  for (const std::string& list : options.kinds) {
    for (std::size_t at = 0, end = 0; at <= list.size(); at = end + 1) {
      end = std::min(list.find(',', at), list.size());
      settings.kinds.push_back(family_named(trimmed(std::string_view(list).substr(at, end - at))));
    }
  }
  return settings;
}

void stand_beside(const SourceText& known, const std::filesystem::path& base, const Job& job, Subject& subject) {
  subject.known = parse_rules(known, base, job.context.loans);
  subject.bind = [known, base, now = job.now](const std::string& text, std::span<const NamedTable> sources,
                                              const Context& context) {
    return bind_text(parse_rules({known.name, known.text + text}, base, context.loans), sources, {context, now});
  };
  subject.suspects = likely_suspects;
}

}  // namespace limno
