#include "exchange/compare.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <string>

#include "exchange/compare/tolerance.h"

namespace limno::warehouse {
namespace {

using Row = std::vector<Term>;
using Tables = std::vector<std::vector<Row>>;

constexpr Term x = unknown_term(0), y1 = unknown_term(1), y2 = unknown_term(2), z1 = unknown_term(3),
               z2 = unknown_term(4), n1 = unknown_term(5), n2 = unknown_term(6);

struct Shape {
  std::size_t width = 0;
  std::vector<ColumnId> key;
  std::optional<ColumnId> id;
};

// All constants are integers. Tests write 0 for a null, and negative numbers for unknowns.
struct Case {
  std::vector<Shape> shapes;
  Tables core, real;
  std::optional<ColumnId> off_by_one;  // a column of the first target with a tolerance of 1
  std::vector<std::uint8_t> in_scope;  // of the first target
  std::uint64_t budget = 1'000'000;

  Instance instance_of(const Tables& tables, Constants& constants) const {
    Instance instance;
    for (std::size_t target = 0; target < shapes.size(); ++target) {
      Facts& facts = instance.targets.emplace_back();
      facts.size = tables[target].size();
      facts.columns.resize(shapes[target].width);
      for (const Row& row : tables[target]) {
        for (ColumnId column = 0; column < row.size(); ++column) {
          const Term term = row[column];
          facts.columns[column].push_back(term > 0 ? constants.encode(Value::integer(term)) : term);
          if (is_unknown(term)) instance.unknowns = std::max(instance.unknowns, unknown_of(term) + 1);
        }
      }
    }
    return instance;
  }

  Comparison run() const {
    ir::Mapping mapping;
    for (const Shape& shape : shapes) {
      mapping.targets.push_back({.relation = static_cast<ir::RelationId>(mapping.targets.size()),
                                 .columns = std::vector<ir::TargetColumn>(shape.width),
                                 .key = shape.key,
                                 .id = shape.id});
      mapping.program.relations.push_back({.schema = Schema(shape.width, {.type = {Kind::integer}})});
    }
    if (off_by_one) mapping.targets[0].columns[*off_by_one].tolerance = {Value::integer(1)};
    Constants constants;
    Warehouse warehouse{instance_of(real, constants), std::vector<Buffer<std::uint8_t>>(shapes.size())};
    warehouse.in_scope[0].append(in_scope);
    return compare(instance_of(core, constants), warehouse, mapping, constants, budget, {});
  }

  // Such as "missing 1.1; blocked 2.1 by 0": the target and the fact or row, then the finding at the root.
  std::string findings() const {
    static const std::vector<std::string> names = {"matched", "mismatched",  "missing",   "duplicate", "conflict",
                                                   "blocked", "broken link", "undecided", "unexpected"};
    std::string text;
    for (const Finding& finding : run().findings) {
      text += (text.empty() ? "" : "; ") + names[static_cast<int>(finding.verdict)] + " " +
              std::to_string(finding.target) + "." +
              std::to_string(finding.fact == no_row ? finding.rows.front() : finding.fact);
      for (const Difference& difference : finding.differences) text += " in " + std::to_string(difference.column);
      if (finding.cause) text += " by " + std::to_string(*finding.cause);
      if (finding.moved) text += " moved " + std::to_string(*finding.moved);
    }
    return text;
  }
};

// An order with two products, each in some group.
Case shop() {
  constexpr Term walkman = 31, player = 32, date = 40, completed = 50;
  return {.shapes = {{5, {1}, 0}, {5, {1, 2}, 0}, {2, {0}, 0}},
          .core = {{{x, 1, 100, date, completed}},
                   {{y1, x, walkman, z1, date}, {y2, x, player, z2, date}},
                   {{z1, n1}, {z2, n2}}},
          .real = {{{7, 1, 100, date, completed}}, {{21, 7, walkman, 5, date}, {22, 7, player, 5, date}}, {{5, 60}}}};
}

TEST(Compare, TwoUnknownsMayBeOneValue) {
  EXPECT_EQ(shop().findings(), "");
  const Comparison comparison = shop().run();
  EXPECT_EQ(comparison.embeds, true);
  EXPECT_EQ(comparison.bindings[unknown_of(z1)], comparison.bindings[unknown_of(z2)]);
}

TEST(Compare, AMismatchedRowStillBindsItsId) {
  Case changed = shop();
  changed.real[0][0][2] = 90;
  EXPECT_EQ(changed.findings(), "mismatched 0.0 in 2");
  EXPECT_EQ(changed.run().embeds, false);
  changed.real[0][0][2] = 99;
  changed.off_by_one = 2;
  EXPECT_EQ(changed.findings(), "");
}

TEST(Compare, AMissingProductBlocksItsGroup) {
  Case changed = shop();
  changed.real[1].pop_back();
  EXPECT_EQ(changed.findings(), "missing 1.1; blocked 2.1 by 0");
  changed.real[2].push_back({6, 61});
  EXPECT_EQ(changed.findings(), "missing 1.1; blocked 2.1 by 0");
}

TEST(Compare, AnExtraRowIsUnexpectedInScope) {
  Case changed = shop();
  changed.real[0].push_back({8, 9, 100, 40, 50});
  EXPECT_EQ(changed.findings(), "unexpected 0.1");
  EXPECT_EQ(changed.run().embeds, true);
  changed.in_scope = {0, 0};
  EXPECT_EQ(changed.findings(), "");
}

TEST(Compare, RowsThatHangFromADuplicateAreNotUnexpected) {
  Case changed = shop();
  changed.real[0].push_back({8, 1, 100, 40, 51});
  const std::string blocked = "duplicate 0.0; blocked 1.0 by 0; blocked 1.1 by 0; blocked 2.0 by 0; blocked 2.1 by 0";
  EXPECT_EQ(changed.findings(), blocked);
  EXPECT_EQ(changed.run().findings[0].rows, (std::vector<RowId>{0, 1}));
  EXPECT_EQ(changed.run().embeds, true);
  changed.real[1].push_back({23, 8, 31, 6, 40});
  changed.real[2].push_back({6, 61});
  EXPECT_EQ(changed.findings(), blocked);
  changed.real[2].push_back({9, 62});
  EXPECT_EQ(changed.findings(), blocked + "; unexpected 2.2");
}

TEST(Compare, HintsThatARowMoved) {
  Case changed = shop();
  changed.real[1][1][1] = 8;
  EXPECT_EQ(changed.findings(), "missing 1.1 moved 1; unexpected 1.1 moved 0; blocked 2.1 by 0");
}

TEST(Compare, OrphansOfAMissingRowAreNotUnexpected) {
  Case changed = shop();
  changed.real[0].clear();
  EXPECT_EQ(changed.findings(), "missing 0.0; blocked 1.0 by 0; blocked 1.1 by 0; blocked 2.0 by 0; blocked 2.1 by 0");
}

TEST(Compare, AStrayRowHidesNoOrphansBehindIt) {
  Case lost{.shapes = {{2, {1}, 0}, {2, {0, 1}}}, .core = {{{x, 1}}, {}}, .real = {{{7, 1}}, {{7, 5}}}};
  for (Term sale = 2; sale < 200; ++sale) {
    lost.core[0].push_back({unknown_term(sale), sale});
    lost.core[1].push_back({unknown_term(sale), 5});
    lost.real[1].push_back({1'000 + sale, 5});
  }
  EXPECT_EQ(std::ranges::count(lost.run().findings, Verdict::unexpected, &Finding::verdict), 1);
}

TEST(Compare, ReferencesToAKeyedRowAreOnlyCompared) {
  Case star{
      .shapes = {{2, {0}}, {2, {1}, 0}}, .core = {{{1, x}, {2, x}}, {{x, 30}}}, .real = {{{1, 8}, {2, 7}}, {{7, 30}}}};
  EXPECT_EQ(star.findings(), "mismatched 0.0 in 1");
  star.real = {{{1, 7}, {2, 7}}, {{7, 31}}};
  EXPECT_EQ(star.findings(), "blocked 0.0 by 2; blocked 0.1 by 2; missing 1.0 moved 3; unexpected 1.0 moved 2");
}

TEST(Compare, TheOddReferenceIsTheConflict) {
  const Case disputed{.shapes = {{2, {0}}, {2, {0}, 0}},
                      .core = {{{1, x}, {2, x}, {3, x}}, {{x, n1}}},
                      .real = {{{1, 8}, {2, 7}, {3, 7}}, {{7, 30}}}};
  EXPECT_EQ(disputed.findings(), "conflict 0.0 in 1; blocked 0.1 by 0; blocked 0.2 by 0; blocked 1.0 by 0");
}

TEST(Compare, NullAndRepeatedIdsAreFindings) {
  Case ids{.shapes = {{2, {1}, 0}}, .core = {{{x, 1}, {y1, 2}}}, .real = {{{7, 1}, {7, 2}}}};
  EXPECT_EQ(ids.findings(), "duplicate 0.0 in 0; duplicate 0.1 in 0");
  ids.real = {{{7, 1}, {null_term, 2}, {8, null_term}}};
  EXPECT_EQ(ids.findings(), "mismatched 0.1 in 0; unexpected 0.2");
}

TEST(Compare, ListsTheRowsOfOneDuplicateKeyOnce) {
  Case same_id{.shapes = {{2, {0}}, {2, {0}, 0}}, .core = {{}, {}}, .real = {{}, {}}};
  for (Unknown at = 0; at < 100; ++at) {
    same_id.core[0].push_back({at + 1, unknown_term(at)});
    same_id.core[1].push_back({unknown_term(at), at + 1});
    same_id.real[0].push_back({at + 1, 7});
    same_id.real[1].push_back({7, at + 1});
  }
  const Comparison comparison = same_id.run();
  ASSERT_EQ(comparison.findings.size(), 100U);
  EXPECT_EQ(comparison.findings.front().rows.size(), 100U);
  EXPECT_LT(comparison.findings.back().rows.size(), 10U);
  EXPECT_EQ(comparison.embeds, true);
}

TEST(Compare, KeylessRowsMustMatchTogether) {
  Case link{.shapes = {{2}, {2}}, .core = {{{x, 1}}, {{x, 30}}}, .real = {{{7, 1}}, {{8, 30}}}};
  EXPECT_EQ(link.findings(), "broken link 0.0; broken link 1.0 by 0");
  link.real[1] = {{7, 30}, {7, 30}};
  EXPECT_EQ(link.findings(), "unexpected 1.1");
  link.real[1].clear();
  EXPECT_EQ(link.findings(), "missing 1.0");
}

TEST(Compare, FactsTakeRowsOfTheirOwnWhereTheyCan) {
  Case greedy{.shapes = {{2}}, .core = {{{1, n1}, {n2, 2}}}, .real = {{{1, 2}, {1, 3}}}};
  EXPECT_EQ(greedy.findings(), "");
  const Case near{.shapes = {{1}}, .core = {{{5}, {4}, {6}}}, .real = {{{4}, {6}, {5}}}, .off_by_one = 0};
  EXPECT_EQ(near.findings(), "");
}

TEST(Compare, NarrowsDownABrokenLinkInALargeBlock) {
  Case star{.shapes = {{2}, {2, {}, 0}}, .core = {{}, {{x, 1}, {y1, 2}}}, .real = {{}, {{7, 1}, {8, 2}}}};
  for (Term amount = 100; amount < 140; ++amount) {
    star.core[0].push_back({x, amount});
    star.real[0].push_back({amount == 120 ? 8 : 7, amount});
  }
  EXPECT_EQ(star.findings(), "broken link 0.20");
}

// Each sale has its own copies of a customer and a product, and no fact alone tells it from many others.
Case keyless_star(Term side, bool shared_customers) {
  Case star{.shapes = {{2}, {2}, {2}}, .core = Tables(3), .real = Tables(3)};
  for (Term sale = 0; sale < side * side; ++sale) {
    const Term customer = 1 + sale / side, product = 1 + sale % side;
    star.core[0].push_back({unknown_term(2 * sale), unknown_term(2 * sale + 1)});
    star.core[1].push_back({unknown_term(2 * sale), customer});
    star.core[2].push_back({unknown_term(2 * sale + 1), product});
    const Term customer_id = shared_customers ? customer : sale + 1;
    star.real[0].push_back({customer_id, sale + 1});
    if (!shared_customers || product == 1) star.real[1].push_back({customer_id, customer});
    star.real[2].push_back({sale + 1, product});
  }
  for (std::vector<Row>& rows : star.real) std::ranges::shuffle(rows, std::mt19937(side));
  return star;
}

TEST(Compare, PairsACrowdOfKeylessBlocks) {
  for (const bool shared_customers : {false, true}) {
    Case star = keyless_star(60, shared_customers);
    EXPECT_EQ(star.findings(), "");
    star.real[0].push_back(star.real[0].front());
    EXPECT_EQ(star.findings(), "unexpected 0.3600");
    std::ranges::find(star.real[0], 3'600, [](const Row& row) { return row[1]; })->back() = 9'999;
    EXPECT_TRUE(star.findings().starts_with("broken link 0.3599; ")) << star.findings();
    EXPECT_EQ(star.run().embeds, false);
  }
}

TEST(Compare, ACrowdKeepsItsTolerances) {
  Case crowd{.shapes = {{2}, {2}}, .core = Tables(2), .real = Tables(2), .off_by_one = 1};
  for (Term block = 1; block <= 100; ++block) {
    crowd.core[0].push_back({unknown_term(block), 10 * block});
    crowd.core[1].push_back({unknown_term(block), 5});
    crowd.real[0].push_back({block, 10 * block + block % 2});
    crowd.real[1].push_back({block, 5});
  }
  EXPECT_EQ(crowd.findings(), "");
  ++crowd.real[0][0][1];
  EXPECT_EQ(crowd.run().embeds, false);
}

TEST(Compare, FollowsAHierarchyOfAnyDepth) {
  constexpr Unknown depth = 20'000;
  Case chain{.shapes = {{4, {1, 2}, 0}}, .core = {{}}, .real = {{}}};
  for (Unknown level = depth; level-- > 0;) {
    chain.core[0].push_back({unknown_term(level), level == 0 ? null_term : unknown_term(level - 1), 1, 2});
    chain.real[0].push_back({level + 1, level, 1, level == depth - 1 ? 3 : 2});
  }
  EXPECT_EQ(chain.findings(), "mismatched 0.0 in 3");
}

TEST(Compare, IsUndecidedWhenTheBudgetRunsOut) {
  // Seven nodes that are all linked do not fit into six.
  Case cliques{.shapes = {{2}}, .core = {{}}, .real = {{}}, .budget = 10};
  for (Unknown from = 0; from < 7; ++from) {
    for (Unknown to = 0; to < 7; ++to) {
      if (from != to) cliques.core[0].push_back({unknown_term(from), unknown_term(to)});
      if (from != to && from > 0 && to > 0) cliques.real[0].push_back({from, to});
    }
  }
  const Comparison comparison = cliques.run();
  EXPECT_EQ(comparison.embeds, std::nullopt);
  EXPECT_EQ(comparison.findings.front().verdict, Verdict::undecided);
}

TEST(Compare, TolerancesAreExact) {
  const auto cents = [](Int128 units) { return Value::exact({Kind::decimal, 2}, units); };
  EXPECT_TRUE(within_tolerance(cents(100), cents(101), {cents(1)}));
  EXPECT_FALSE(within_tolerance(cents(100), cents(98), {cents(1)}));
  EXPECT_TRUE(within_tolerance(cents(-10'000), cents(-10'100), {Value::integer(1), true}));
  EXPECT_FALSE(within_tolerance(cents(-10'000), cents(-9'899), {Value::integer(1), true}));
  EXPECT_FALSE(within_tolerance(cents(power_of_ten(37)), cents(-power_of_ten(37)), {cents(150), true}));
  EXPECT_FALSE(within_tolerance(cents(0), Value::null(), {cents(1)}));
  EXPECT_TRUE(within_tolerance(Value::floating(1), Value::floating(1.01), {cents(1)}));
  EXPECT_FALSE(within_tolerance(Value::floating(1), Value::floating(1.0101), {cents(1)}));

  const auto seconds = [](Int128 units) { return ir::Tolerance{Value::exact({Kind::duration}, units)}; };
  const auto millisecond = [](Int128 units) { return Value::exact({Kind::timestamp, 3}, units); };
  EXPECT_TRUE(within_tolerance(millisecond(500), millisecond(1'500), seconds(1)));
  EXPECT_FALSE(within_tolerance(millisecond(500), millisecond(1'501), seconds(1)));
  EXPECT_TRUE(within_tolerance(Value::exact({Kind::date}, 3), Value::exact({Kind::date}, 4), seconds(86'400)));
  EXPECT_FALSE(within_tolerance(Value::exact({Kind::date}, 3), Value::exact({Kind::date}, 4), seconds(86'399)));
}

// Tries every row for every fact.
bool maps_naively(const Case& test, const Tables& into, std::size_t target = 0, std::size_t fact = 0,
                  const std::map<Term, Term>& values = {}) {
  if (target == test.core.size()) return true;
  if (fact == test.core[target].size()) return maps_naively(test, into, target + 1, 0, values);
  return std::ranges::any_of(into[target], [&](const Row& row) {
    std::map<Term, Term> extended = values;
    for (ColumnId column = 0; column < row.size(); ++column) {
      const Term term = test.core[target][fact][column];
      const Term wanted = is_unknown(term) ? extended.emplace(term, row[column]).first->second : term;
      const bool tolerant = target == 0 && column == test.off_by_one && term > 0 && row[column] > 0;
      if (std::abs(wanted - row[column]) > (tolerant ? 1 : 0)) return false;
    }
    return maps_naively(test, into, target, fact + 1, extended);
  });
}

class RandomCase {
 public:
  explicit RandomCase(std::uint32_t seed) : random_(seed) {}

  Case with_facts() {
    Case test;
    for (int targets = 1 + below(3); targets > 0; --targets) {
      Shape& shape = test.shapes.emplace_back(Shape{static_cast<std::size_t>(2 + below(2))});
      for (ColumnId column = 0; column < shape.width; ++column)
        if (below(3) == 0) shape.key.push_back(column);
      if (below(2) == 0) shape.id = 0;
      for (Row& row : test.core.emplace_back(below(4), Row(shape.width)))
        for (Term& term : row) term = below(2) == 0 ? unknown_term(below(5)) : constant();
    }
    if (below(3) == 0 && std::ranges::count(test.shapes[0].key, 1) == 0) test.off_by_one = 1;
    return test;
  }

  Tables load(Tables tables, bool fresh_ids) {
    std::map<Term, Term> values;
    for (std::vector<Row>& rows : tables) {
      std::ranges::shuffle(rows, random_);
      for (Row& row : rows)
        for (Term& term : row)
          if (is_unknown(term)) term = values.emplace(term, fresh_ids ? 100 - term : constant()).first->second;
    }
    return tables;
  }

  void damage(Tables& tables) {
    for (int faults = below(4); faults > 0; --faults) {
      std::vector<Row>& rows = tables[below(tables.size())];
      if (rows.empty()) continue;
      const int kind = below(5);
      if (kind >= 2) rows.insert(rows.begin(), Row(rows[below(rows.size())]));
      if (kind == 0) rows.pop_back();
      if (kind % 3 != 0) rows.front()[below(rows.front().size())] = constant();
    }
  }

 private:
  int below(std::size_t limit) { return random_() % limit; }
  Term constant() { return below(10) == 0 ? null_term : 1 + below(4); }

  std::mt19937 random_;
};

TEST(Compare, AgreesWithBruteForce) {
  for (std::uint32_t seed = 0; seed < 6'000; ++seed) {
    SCOPED_TRACE(seed);
    RandomCase random(seed);
    Case test = random.with_facts();
    test.real = random.load(test.core, seed % 2 == 0);
    random.damage(test.real);
    const Comparison comparison = test.run();
    ASSERT_EQ(comparison.embeds, maps_naively(test, test.real));
    ASSERT_TRUE(*comparison.embeds || !comparison.findings.empty());
    for (const Finding& finding : comparison.findings) {
      ASSERT_TRUE(finding.cause || finding.verdict != Verdict::blocked);
      ASSERT_TRUE(!finding.cause || !comparison.findings.at(*finding.cause).cause);
      for (const RowId row : finding.rows)
        ASSERT_NE(comparison.targets[finding.target].standings[row], RowStanding::valid);
    }
  }
}

// Copies of one random keyless core that differ in their constants, so that their blocks are joined and not searched.
TEST(Compare, AgreesWithBruteForceOnCrowds) {
  constexpr Term copies = 40, unknowns = 5;
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    RandomCase random(seed);
    Case test = random.with_facts();
    for (Shape& shape : test.shapes) shape.key.clear();
    // More facts would take the oracle too long.
    std::size_t facts = 0;
    for (const std::vector<Row>& rows : test.core) facts += rows.size();
    if (facts < 2 || facts > 3) continue;
    std::vector<Case> parts(copies, test);
    for (std::vector<Row>& rows : test.core) rows.clear();
    for (Term copy = 0; copy < copies; ++copy) {
      for (std::size_t target = 0; target < test.core.size(); ++target) {
        for (Row& row : parts[copy].core[target]) {
          for (Term& term : row) term = is_unknown(term) ? term - copy * unknowns : 1 + term * (1 + copy) % 37;
          test.core[target].push_back(row);
        }
      }
    }
    test.real = random.load(test.core, true);
    random.damage(test.real);
    const auto maps = [&](const Case& part) { return maps_naively(part, test.real); };
    ASSERT_EQ(test.run().embeds, std::ranges::all_of(parts, maps));
  }
}

bool is_core_and_keeps_keys(Case test) {
  test.off_by_one.reset();
  for (std::size_t target = 0; target < test.core.size(); ++target) {
    const std::vector<ColumnId>& key = test.shapes[target].key;
    for (std::size_t fact = 0; fact < test.core[target].size(); ++fact) {
      Tables rest = test.core;
      rest[target].erase(rest[target].begin() + fact);
      const auto has_its_key = [&](const Row& row) {
        return !key.empty() && std::ranges::all_of(key, [&](ColumnId column) {
          return row[column] != null_term && row[column] == test.core[target][fact][column];
        });
      };
      if (std::ranges::any_of(rest[target], has_its_key) || maps_naively(test, rest)) return false;
    }
  }
  return true;
}

TEST(Compare, AFaithfulLoadIsClean) {
  int cores = 0;
  for (std::uint32_t seed = 0; seed < 4'000; ++seed) {
    RandomCase random(seed);
    Case test = random.with_facts();
    if (!is_core_and_keeps_keys(test)) continue;
    ++cores;
    test.real = random.load(test.core, true);
    ASSERT_EQ(test.findings(), "") << seed;
  }
  EXPECT_GT(cores, 1'000);
}

}  // namespace
}  // namespace limno::warehouse
