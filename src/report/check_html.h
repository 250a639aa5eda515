#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/check_report.h"
#include "report/markup.h"

// The parts of a check's page, for jobs that run a check among other things.
namespace limno {

Markup start_check_page(std::string_view title, std::string_view more_style = {});

// The errors that no rule or source has on its own card.
void add_other_errors(Markup& page, const CheckReport& report);
void add_rules_and_sources(Markup& page, const CheckReport& report, std::string_view failures_heading);

// Leaves one element open.
void open_card(Markup& page, Status status, const std::string& anchor, std::string_view name, std::string_view tally);
// Starts a table, and leaves two elements open.
void add_heads(Markup& page, const std::string& look, std::initializer_list<std::string_view> heads);
void add_list(Markup& page, const std::vector<std::string>& items, std::string_view look = {});
// Its colour is that of the element around it, whose class names the status.
void add_badge(Markup& page, Status status);
// A long one is cut short.
void add_value(Markup& page, const ShownCell& cell, const std::string& look);
void add_cell(Markup& page, const ShownCell& cell, bool suspect);

}  // namespace limno
