#include "lake/select/screen.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.h"

namespace limno::lake {
namespace {

constexpr std::uint8_t no_grade = 255;
// A column with values for fewer keys than this can teach nothing that would hold for other keys.
constexpr std::size_t fewest_keys = 5;
// Explained variance times groups is about a chi-squared statistic less twice its degrees of freedom.
constexpr double convincing = 4;

struct Profile {
  const Usable* column = nullptr;
  Buffer<std::uint8_t> grades;  // for each training row: its category, or its rank on a scale up to no_grade
  std::size_t keys = 0;         // groups with a value
  std::size_t unusual = 0;      // rows with a value other than the commonest
  double spread = 0;            // the sum of the grades' distances from the middle one
  double strength = 0;          // the share of the target's variance that it explains for groups left out
  bool kept = true;
};

void grade(const Training& training, Profile& profile) {
  const learn::Feature& feature = profile.column->feature;
  struct Cell {
    double value;
    std::size_t at;
  };
  Buffer<Cell> cells;
  for (std::size_t at = 0; at < training.rows.size(); ++at) {
    const double value = (*feature.values)[training.rows[at]];
    if (!std::isnan(value)) cells.push_back({value, at});
  }
  profile.grades = Buffer<std::uint8_t>::filled(training.rows.size(), no_grade);
  if (cells.empty()) return;
  std::ranges::sort(cells, {}, &Cell::value);
  std::size_t commonest = 0;
  for (std::size_t begin = 0, end = 0; begin < cells.size(); begin = end) {
    while (end < cells.size() && cells[end].value == cells[begin].value) ++end;
    const std::size_t grade = feature.categorical ? static_cast<std::size_t>(cells[begin].value) % no_grade
                                                  : (begin + end - 1) * no_grade / (2 * cells.size());
    for (std::size_t at = begin; at < end; ++at) profile.grades[cells[at].at] = static_cast<std::uint8_t>(grade);
    commonest = std::max(commonest, end - begin);
  }
  profile.unusual = cells.size() - commonest;
  const int middle = profile.grades[cells[cells.size() / 2].at];
  for (const Cell& cell : cells) profile.spread += std::abs(profile.grades[cell.at] - middle);
}

// Predicts each row by the mean of the other groups' rows in its bin. `outcome` gives a row's number.
template <typename Outcome>
void add_errors(const Training& training, const Profile& profile, bool only_present, Outcome outcome, double& errors,
                double& variation) {
  constexpr double prior_rows = 5;
  const unsigned shift = profile.column->feature.categorical ? 0 : 5;
  const auto each = [&](std::span<const RowId> rows, auto use) {
    const std::uint8_t* grades = profile.grades.data() + (rows.data() - training.rows.data());
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (grades[at] != no_grade) {
        use(grades[at] >> shift, outcome(rows[at]));
      } else if (!only_present) {
        use(no_grade, outcome(rows[at]));
      }
    }
  };
  std::array<double, no_grade + 1> sums{}, counts{};
  double total = 0, count = 0;
  each(training.rows, [&](unsigned bin, double value) {
    sums[bin] += value;
    ++counts[bin];
    total += value;
    ++count;
  });
  if (count == 0) return;
  const double mean = total / count;
  training.for_each_group([&](std::span<const RowId> group) {
    each(group, [&](unsigned bin, double value) {
      sums[bin] -= value;
      --counts[bin];
    });
    each(group, [&](unsigned bin, double value) {
      const double error = value - ((sums[bin] + (prior_rows * mean)) / (counts[bin] + prior_rows));
      errors += error * error;
      variation += (value - mean) * (value - mean);
    });
    each(group, [&](unsigned bin, double value) {
      sums[bin] += value;
      ++counts[bin];
    });
  });
}

double strength(const Training& training, const Profile& profile, bool only_present) {
  const learn::Labels& labels = training.task.labels;
  double errors = 0, variation = 0;
  for (std::size_t label = 0; label < labels.width(); ++label) {
    const auto outcome = [&](RowId row) {
      if (labels.classes == 0) return labels.values[row];
      return labels.values[row] == static_cast<double>(label) ? 1.0 : 0.0;
    };
    add_errors(training, profile, only_present, outcome, errors, variation);
  }
  const double explained = 1 - (errors / variation);
  return std::isfinite(explained) ? explained : 0;
}

Profile profile_of(const Training& training, const Usable* column) {
  Profile profile{.column = column};
  grade(training, profile);
  training.for_each_group([&](std::span<const RowId> group) {
    const auto has_value = [&](RowId row) { return !std::isnan((*column->feature.values)[row]); };
    profile.keys += std::ranges::any_of(group, has_value) ? 1 : 0;
  });
  profile.strength = strength(training, profile, false);
  return profile;
}

// Whether `later` says nothing that `earlier` does not: it has the same values, perhaps for fewer rows, or ranks the
// rows alike.
bool repeats(const Training& training, const Profile& later, const Profile& earlier) {
  constexpr double tolerance = 0.02;
  const learn::Feature &ours = later.column->feature, &theirs = earlier.column->feature;
  if (ours.categorical != theirs.categorical || later.unusual == 0) return false;
  double values_left = tolerance * static_cast<double>(later.unusual);
  double ranks_left = ours.categorical ? -1 : tolerance * later.spread;
  for (std::size_t at = 0; at < training.rows.size(); ++at) {
    if (later.grades[at] == no_grade) continue;
    const RowId row = training.rows[at];
    if ((*ours.values)[row] != (*theirs.values)[row]) --values_left;
    ranks_left -= earlier.grades[at] == no_grade ? no_grade / 2 : std::abs(later.grades[at] - earlier.grades[at]);
    if (values_left < 0 && ranks_left < 0) return false;
  }
  return true;
}

struct IntegerKeys {
  double count = 0;
  double density = 0;  // the share of the integers between the least and the greatest that are keys
};

std::optional<IntegerKeys> integer_keys(const Training& training) {
  if (training.task.key.empty()) return std::nullopt;
  const Column& key = *training.task.key.front();
  double count = 0, others = 0, least = std::numeric_limits<double>::infinity(), greatest = -least;
  std::string text;
  training.for_each_group([&](std::span<const RowId> group) {
    if (key.state(group.front()) == State::null) return;
    text.clear();
    append_normal_key(text, key.spelling(group.front()));
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) {
      ++others;
      return;
    }
    ++count;
    least = std::min(least, static_cast<double>(number));
    greatest = std::max(greatest, static_cast<double>(number));
  });
  if (count <= 10 * others) return std::nullopt;
  return IntegerKeys{.count = count, .density = count / (greatest - least + 1)};
}

// An unrelated column of integers hits our keys about as often as they fill their range. One that hits them far more
// often is related. Short of that only prediction can tell, as it must when both sides are numbered 1, 2, 3 and so on.
std::optional<std::string> why_accidental(const Training& training, const IntegerKeys& keys, std::size_t offer,
                                          std::span<const Profile> profiles) {
  const Candidate& candidate = training.offers[offer].candidate;
  if (candidate.distinct == 0) return std::nullopt;
  const double reverse = std::min(1.0, candidate.containment * keys.count / static_cast<double>(candidate.distinct));
  if (reverse > 3 * keys.density) return std::nullopt;
  for (const Profile& profile : profiles) {
    if (profile.column->input.offer != offer) continue;
    if (strength(training, profile, true) * static_cast<double>(profile.keys) > convincing) return std::nullopt;
  }
  return "its integers may meet the keys by chance, and none of its columns predicts the target";
}

std::string name_of(const Training& training, const Input& input) {
  if (!input.offer) return training.task.names[input.column];
  const Offer& offer = training.offers[*input.offer];
  return name_of(Join{.table = offer.candidate.path, .columns = offer.candidate.columns},
                 offer.merged->brought[input.column]);
}

// Whether it only tells which rows have a partner, and that predicts nothing. A copy that lacks some rows brings one.
bool is_idle_flag(const Training& training, const Profile& profile) {
  const Input& input = profile.column->input;
  if (training.offers[*input.offer].merged->brought[input.column].summary != Summary::rows) return false;
  const Buffer<double>& partners = *profile.column->feature.values;
  return profile.strength * static_cast<double>(profile.keys) <= convincing &&
         std::ranges::none_of(training.rows, [&](RowId row) { return partners[row] > 1; });
}

// Of one offer. If it loses every column, some of them as copies, it is named as a whole.
void drop_empty_and_copies(const Training& training, std::size_t offer, std::span<Profile> profiles,
                           std::vector<SetAside>& set_aside) {
  std::vector<SetAside> dropped;
  std::optional<Input> original;
  bool any_kept = false;
  for (std::size_t at = 0; at < profiles.size(); ++at) {
    Profile& profile = profiles[at];
    const Input& input = profile.column->input;
    if (input.offer != offer) continue;
    training.context.check_cancelled();
    const auto drop = [&](SetAside::Reason reason, std::string why) {
      profile.kept = false;
      dropped.push_back({.reason = reason, .offer = offer, .column = input.column, .why = std::move(why)});
    };
    if (profile.keys < fewest_keys) {
      drop(SetAside::Reason::empty, "it has a value for only " + counted(profile.keys, "key"));
      continue;
    }
    const auto earlier = profiles.first(at);
    const auto same = std::ranges::find_if(
        earlier, [&](const Profile& other) { return other.kept && repeats(training, profile, other); });
    if (same == earlier.end()) {
      any_kept = any_kept || !is_idle_flag(training, profile);
      continue;
    }
    drop(SetAside::Reason::near_copy, "it repeats " + name_of(training, same->column->input));
    if (same->column->input.offer != offer) original = same->column->input;
  }
  if (!any_kept && original) {
    for (Profile& profile : profiles) profile.kept = profile.kept && profile.column->input.offer != offer;
    std::string table = "the base table";
    if (original->offer) {
      const Candidate& other = training.offers[*original->offer].candidate;
      const bool same_table = other.path == training.offers[offer].candidate.path;
      table = same_table ? "the same table on " + other.columns.front() : other.path;
    }
    dropped = {{.reason = SetAside::Reason::near_copy, .offer = offer, .why = "it adds nothing to " + table}};
  }
  set_aside.insert(set_aside.end(), dropped.begin(), dropped.end());
}

// Each offer's strongest column goes first, so that one wide table cannot crowd out the others.
void keep_strongest(std::span<Profile> profiles, std::size_t most) {
  std::vector<Profile*> joined;
  for (Profile& profile : profiles) {
    if (profile.kept && profile.column->input.offer) joined.push_back(&profile);
  }
  std::ranges::stable_sort(joined, std::greater(), &Profile::strength);
  std::vector<Profile*> rest;
  std::vector<std::optional<std::size_t>> led;
  for (Profile* profile : joined) {
    const auto offer = profile->column->input.offer;
    if (led.size() < most / 2 && std::ranges::find(led, offer) == led.end()) {
      led.push_back(offer);
    } else {
      rest.push_back(profile);
    }
  }
  for (std::size_t at = most - led.size(); at < rest.size(); ++at) rest[at]->kept = false;
}

}  // namespace

Choice screen(const Training& training, const Choice& choice, std::size_t most, std::vector<SetAside>& set_aside) {
  std::vector<Profile> profiles(choice.size());
  parallel_for(training.context, choice.size(),
               [&](std::size_t at, unsigned) { profiles[at] = profile_of(training, choice[at]); });

  const auto keys = integer_keys(training);
  for (const std::size_t offer : offers_in(choice)) {
    if (auto why = keys ? why_accidental(training, *keys, offer, profiles) : std::nullopt) {
      set_aside.push_back({.reason = SetAside::Reason::accidental_overlap, .offer = offer, .why = std::move(*why)});
      for (Profile& profile : profiles) profile.kept = profile.kept && profile.column->input.offer != offer;
    } else {
      drop_empty_and_copies(training, offer, profiles, set_aside);
    }
  }
  keep_strongest(profiles, most);

  Choice kept;
  for (const Profile& profile : profiles) {
    if (profile.kept) kept.push_back(profile.column);
  }
  return kept;
}

}  // namespace limno::lake
