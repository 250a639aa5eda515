#pragma once

#include <span>
#include <vector>

#include "api/evidence.h"
#include "limno/suspects.h"
#include "report/suspects_report.h"

// The steps of `suspects` that follow reading. `tables` is as the program's relations.
namespace limno {

// Throws Error for options that make no sense, so call it before long work.
blame::Options ranking_of(const SuspectsOptions& options);

// So that they are shown as `repair` would write them.
void respell_suggestions(std::span<blame::Suspect> suspects, std::span<const TablePtr> tables);

std::vector<ShownSuspect> show_suspects(std::span<blame::Suspect> suspects, std::span<const TablePtr> tables,
                                        const Context& context);

// Puts what was found in the report, and in the file that `options` name. `prefixes` come before those of the graphs.
void list_suspects(blame::Suspects found, const ir::Program& program, std::span<const TablePtr> tables,
                   std::span<const Prefix> prefixes, const SuspectsOptions& options, const Context& context,
                   SuspectsReport& report);

// The terms, as in N-Quads but with no full stop.
std::string statement_text(std::span<const std::string> terms);

Value text_or_null(std::optional<std::string_view> text);

}  // namespace limno
