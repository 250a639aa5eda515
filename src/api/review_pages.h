#pragma once

#include "api/suspect_list.h"
#include "report/review_report.h"

// What a review shows of its list. They throw Error for what makes no sense to ask.
namespace limno::review {

void describe_suspects(const SuspectList& list, const SuspectFilter& filter, blame::Ranking ranking, Page page,
                       SuspectPageReport& report);

// `column` is empty for a row or triple.
void describe_place(const SuspectList& list, const std::string& source, std::uint64_t row, const std::string& column,
                    Page page, SuspectDetailReport& report);

void describe_duplicates(const SuspectList& list, const DuplicateQuery& query, DuplicatePageReport& report);

// Each expects the value that the list shows.
std::vector<Decision> decisions_for(const SuspectList& list, const BulkDecision& bulk);

// Whether the item with this index, from 0, is on it.
inline bool is_on(Page page, std::uint64_t index) { return index >= page.offset && index - page.offset < page.limit; }

}  // namespace limno::review
