#pragma once

#include <string>
#include <vector>

#include "workspace/workspace_state.h"

// What became of a rule when the workspace was defined anew.
namespace limno {

// Whether the views that the rule of this name reads, through other views too, say the same in both files.
bool read_same_views(const syntax::File& before, const syntax::File& after, const std::string& rule);

// All that the rule reads, through views too, each once.
std::vector<ir::RelationId> relations_beneath(const ir::Program& program, const ir::Rule& rule);

// Its conditions in full, and the types and models that it meets. Ids play no part, nor do the words of views.
std::string signature_of(const ir::Program& program, const ir::Rule& rule);

// Whether their atoms are of the same sources in the same order, so that row numbers tell their violations apart.
bool range_over_same_sources(const ir::Program& a_program, const ir::Rule& a, const ir::Program& b_program,
                             const ir::Rule& b);

// Whether each of its violations has a mirror image, which is another of them.
bool has_only_mirrored_pairs(const ir::Rule& rule, const RuleState& state);

// Whether they have the same numbers and cells. Their columns have the same types.
bool have_same_rows(const Table& a, const Table& b, const Context& context);

// Takes the violations that are in both lists out of each, and returns their number.
std::size_t cancel_common(std::vector<NumberedViolations>& before, std::vector<NumberedViolations>& after);

}  // namespace limno
