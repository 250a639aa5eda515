#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/augment_report.h"

// The words and figures that the reports of an augmentation share.
namespace limno::augmented {

// A change is clear if it is greater than its own spread over the splits.
enum class Effect : std::uint8_t { unscored, gain, unclear, loss };

// Split by split, the score with joins less the score with none.
lake::Scores gains(const AugmentReport& report);
Effect effect(const AugmentReport& report);
// Whether the score is of anything but the base table alone.
bool has_joined(const AugmentReport& report);

std::string_view metric(const AugmentReport& report);  // "R²" or "AUC"
std::string headline(const AugmentReport& report);     // "2 tables raise the R² of price from 0.412 to 0.891"
std::string task(const AugmentReport& report);         // "homes: 1,200 rows with 300 keys of zip; …"
std::string method(const lake::Recipe& recipe);        // "--method exact --select auto …"
std::string splits_won(const AugmentReport& report);   // "better in 4 of 5 splits"
std::string scoring(const AugmentReport& report);      // how the scores came about

std::string score(double value, bool sign = false);
// "0.891 ± 0.012"
std::string spread(const lake::Scores& scores, bool sign = false);
std::string share(double part);
std::string megabytes(std::size_t bytes);

std::string_view reason_name(lake::SetAside::Reason reason);  // as in JSON
// "sales.csv (on zip)", or for a leak "'total' of sales.csv"
std::string subject(const AugmentReport& report, const AugmentReport::LeftOut& left_out);

// The trials of --compare, with a column for each selector and a line for each mix of the other choices.
struct Grid {
  struct Line {
    lake::Recipe recipe;                     // but for its selection
    std::vector<const lake::Trial*> trials;  // as `selections`; null where none was run
  };
  std::vector<lake::Selection> selections;
  std::vector<Line> lines;
  const lake::Trial* best = nullptr;  // of equal scores, the quickest
};
Grid grid_of(const std::vector<lake::Trial>& trials);

}  // namespace limno::augmented
