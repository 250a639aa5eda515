#pragma once

// Counts are doubles, since those of pairs outgrow integers and some are weighted.
namespace limno::discovery {

// The chance that a whole search, of however many tries, reports one accident.
constexpr double significance_level = 0.01;

// Wilson's bounds on the rate behind `hits` of `trials`, `z` standard deviations out. With no trials, 0 and 1.
double rate_at_least(double hits, double trials, double z = 2.326);
double rate_at_most(double hits, double trials, double z = 2.326);

// The natural logarithm of the binomial chance of at most, or at least, so many hits. It never understates the chance,
// and is all but exact in the tail.
double log_chance_of_at_most(double hits, double trials, double rate);
double log_chance_of_at_least(double hits, double trials, double rate);

// -log10 of the chance that one of so many tries does as well by accident (Bonferroni), and at least 0.
double surprise_of(double log_chance, double tries);
bool is_significant(double log_chance, double tries);

}  // namespace limno::discovery
