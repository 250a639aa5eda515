#include "api/finding_patterns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/wording.h"

namespace limno {
namespace {

// Fewer findings speak for themselves.
constexpr std::size_t fewest_findings = 3;
constexpr std::size_t most_patterns = 4;
// A value that all the findings share is told only if they would seldom share it by chance.
constexpr double greatest_chance = 0.001;

// The differences in one column.
class Drift {
 public:
  Drift(const ComparedWarehouse& compared, ir::TargetId target, std::span<const warehouse::Difference> differences,
        const Context& context)
      : compared_(compared),
        target_(target),
        differences_(differences),
        context_(context),
        type_(compared.schema(target)[differences.front().column].type) {}

  // How they all differ, or nothing.
  std::string manner() const {
    if (differences_.size() < fewest_findings) return {};
    const warehouse::Difference& first = differences_.front();
    if (std::ranges::all_of(differences_, [&](const auto& one) { return one.actual == first.actual; })) {
      return "where it is always " + value_text(compared_.show_term(target_, first.column, first.actual));
    }
    if (type_.kind == Kind::text) return text_manner();
    if (!always([](const Value&, const Value&) { return true; })) return {};
    const std::string offset = is_exact(type_.kind) && type_.kind != Kind::boolean ? constant_offset() : "";
    return offset.empty() && is_number(type_.kind) ? constant_factor() : offset;
  }

 private:
  Value decode(warehouse::Term term) const { return compared_.constants.decode(term, type_); }

  template <typename Test>
  bool always(Test test) const {
    return std::ranges::all_of(differences_, [&](const warehouse::Difference& one) {
      context_.check_cancelled();
      const Value expected = decode(one.expected), actual = decode(one.actual);
      return expected.state == State::value && actual.state == State::value && test(expected, actual);
    });
  }

  std::string text_manner() const {
    if (always([](const Value& a, const Value& b) { return trimmed(a.text) == trimmed(b.text); })) {
      return "only in spaces at the ends";
    }
    if (always([](const Value& a, const Value& b) { return ascii_lower(a.text) == ascii_lower(b.text); })) {
      return "only in letter case";
    }
    const std::size_t length = count_code_points(decode(differences_.front().actual).text);
    const bool cut = always([&](const Value& expected, const Value& actual) {
      return expected.text.starts_with(actual.text) && count_code_points(actual.text) == length;
    });
    return cut ? "always cut to " + counted(length, "character") : "";
  }

  std::string constant_offset() const {
    const auto offset_of = [](const Value& expected, const Value& actual) -> std::optional<Int128> {
      Int128 offset = 0;
      if (expected.type != actual.type || __builtin_sub_overflow(actual.units, expected.units, &offset)) return {};
      return offset;
    };
    const Value first = decode(differences_.front().expected);
    const auto offset = offset_of(first, decode(differences_.front().actual));
    if (!offset || !always([&](const Value& a, const Value& b) { return offset_of(a, b) == offset; })) return {};
    const Int128 size = *offset < 0 ? -*offset : *offset;
    if (is_number(type_.kind)) {
      return fmt::format("always {} too {}", to_text(Value::exact(first.type, size)), *offset > 0 ? "high" : "low");
    }
    return fmt::format("always {} too {}", span_text(size, first.type.scale), *offset > 0 ? "late" : "early");
  }

  std::string span_text(Int128 units, std::uint8_t scale) const {
    if (type_.kind == Kind::date) return counted(static_cast<UInt128>(units), "day");
    Int128 hour = 3600;
    for (int i = 0; i < scale; ++i) hour *= 10;
    if (units % hour == 0) return counted(static_cast<UInt128>(units / hour), "hour");
    return to_text(Value::exact({Kind::duration, scale}, units));
  }

  std::string constant_factor() const {
    constexpr double rounding = 1e-9;
    const auto factor_of = [](const Value& expected, const Value& actual) {
      if (expected.type.kind == Kind::floating) return actual.real / expected.real;
      return to_double(actual.units, actual.type.scale) / to_double(expected.units, expected.type.scale);
    };
    const double factor = factor_of(decode(differences_.front().expected), decode(differences_.front().actual));
    const auto is_alike = [&](const Value& a, const Value& b) {
      return std::abs(factor_of(a, b) / factor - 1) < rounding;
    };
    if (!always(is_alike)) return {};
    return factor == -1 ? "always with the wrong sign" : fmt::format("always by a factor of {:g}", factor);
  }

  const ComparedWarehouse& compared_;
  ir::TargetId target_;
  std::span<const warehouse::Difference> differences_;
  const Context& context_;
  Type type_;
};

std::vector<std::string> column_patterns(const ComparedWarehouse& compared, ir::TargetId target,
                                         std::span<const std::size_t> findings, const Context& context) {
  const Schema& schema = compared.schema(target);
  std::vector<Buffer<warehouse::Difference>> columns(schema.size());
  for (const std::size_t index : findings) {
    for (const warehouse::Difference& one : compared.comparison.findings[index].differences) {
      if (!warehouse::is_unknown(one.expected)) columns[one.column].push_back(one);
    }
  }
  std::ranges::stable_sort(columns, std::ranges::greater(), &Buffer<warehouse::Difference>::size);
  std::vector<std::string> patterns;
  for (const Buffer<warehouse::Difference>& differences : columns) {
    if (differences.empty() || patterns.size() == most_patterns) break;
    const std::string manner = Drift(compared, target, differences, context).manner();
    patterns.push_back(fmt::format("{} differs in {}{}{}", schema[differences[0].column].name,
                                   counted(differences.size(), "row"), manner.empty() ? "" : ", ", manner));
  }
  return patterns;
}

// Such as the day of a batch that was not loaded.
std::vector<std::string> shared_values(const ComparedWarehouse& compared, std::span<const std::size_t> findings) {
  const warehouse::Finding& first = compared.comparison.findings[findings.front()];
  const bool of_real_rows = first.verdict == warehouse::Verdict::unexpected;
  const warehouse::Facts& facts = (of_real_rows ? compared.real.instance : compared.core).targets[first.target];
  std::vector<std::string> patterns;
  for (ColumnId column = 0; column < facts.columns.size() && patterns.size() < most_patterns; ++column) {
    const Buffer<warehouse::Term>& terms = facts.columns[column];
    const auto term_of = [&](std::size_t index) {
      const warehouse::Finding& finding = compared.comparison.findings[index];
      return terms[of_real_rows ? finding.rows.front() : finding.fact];
    };
    const warehouse::Term term = term_of(findings.front());
    if (warehouse::is_unknown(term)) continue;
    if (!std::ranges::all_of(findings, [&](std::size_t index) { return term_of(index) == term; })) continue;
    const auto holders = static_cast<std::size_t>(std::ranges::count(terms, term));
    const double share = static_cast<double>(holders) / static_cast<double>(facts.size);
    const bool exactly_these = holders == findings.size() && holders < facts.size;
    if (!exactly_these && std::pow(share, static_cast<double>(findings.size() - 1)) > greatest_chance) continue;
    patterns.push_back(fmt::format("all of them have {}{}",
                                   cells_text({compared.show_term(first.target, column, term)}),
                                   exactly_these ? ", and no other row has" : ""));
  }
  return patterns;
}

}  // namespace

std::vector<std::string> find_patterns(const ComparedWarehouse& compared, std::span<const std::size_t> findings,
                                       const Context& context) {
  if (findings.size() < fewest_findings) return {};
  const ir::TargetId target = compared.comparison.findings[findings.front()].target;
  std::vector<std::string> patterns = column_patterns(compared, target, findings, context);
  std::ranges::move(shared_values(compared, findings), std::back_inserter(patterns));
  return patterns;
}

}  // namespace limno
