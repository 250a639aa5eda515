#include "api/evidence.h"

namespace limno {

LoadedRules load_all_columns(RulesFile& file, const Job& job, Report& report) {
  for (SourceNeed& source : file.sources) source.columns.all = true;
  return load_rules(file, job, report);
}

Evidence::Evidence(const ir::Program& program, std::vector<TablePtr> tables, const Context& context, Report& report)
    : program_(program), context_(context), engine_(program, std::move(tables), context) {
  std::vector<const ir::Rule*> all;
  for (const ir::Rule& rule : program.rules) all.push_back(&rule);
  // What fails here fails again in the rule that needs it, and is reported there.
  attempt([&] { engine_.prepare(all); });
  for (const ir::Rule& rule : program.rules) {
    context.progress("checking " + rule.name, detections_.size(), program.rules.size());
    std::optional<Detection>& detection = detections_.emplace_back();
    if (auto error = attempt([&] { detection = engine_.detect(rule, 0); })) {
      if (!error->where.file) error->where = rule.where;
      report.add_error(*std::move(error));
    }
  }
}

std::vector<const Detection*> Evidence::found() const {
  std::vector<const Detection*> all;
  for (const std::optional<Detection>& detection : detections_) all.push_back(detection ? &*detection : nullptr);
  return all;
}

blame::Suspects Evidence::rank(const blame::Options& options) {
  context_.progress("ranking suspects", 0, 0);
  return blame::find_suspects(program_, engine_, found(), options, context_);
}

}  // namespace limno
