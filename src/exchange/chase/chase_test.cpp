#include "exchange/chase.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bitset>
#include <map>
#include <random>
#include <set>

#include "rules/bind.h"
#include "rules/parse.h"

namespace limno::warehouse {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr Type integer{Kind::integer};
constexpr int null = -1;
using Rows = std::vector<std::pair<int, int>>;

Rows chain(int length) {
  Rows rows;
  for (int i = 0; i < length; ++i) rows.emplace_back(i, i + 1);
  return rows;
}

// A chase of the source s(a, b).
class Chase {
 public:
  Chase(const std::string& text, const Rows& rows, std::optional<std::uint64_t> most_steps = {},
        const Context& context = {}) {
    const Schema schema = {{"a", integer}, {"b", integer}};
    syntax::File file = parse_rules({"r.limno", text});
    file.checks_maps = false;
    const BoundProgram bound = bind(file, {{"s", schema}}, Value::exact({Kind::timestamp}, 0));
    if (!bound.mapping) throw std::logic_error(render(bound.mistakes.at(0)));
    ColumnBuilder a(integer), b(integer);
    const auto value = [](int number) { return number == null ? Value::null(integer) : Value::integer(number); };
    for (const auto& [first, second] : rows) {
      a.append(value(first));
      b.append(value(second));
    }
    const auto table = std::make_shared<const Table>(
        Table{"s", rows.size(), schema, {share(std::move(a).finish()), share(std::move(b).finish())}});
    std::vector<TablePtr> sources;
    for (const ir::Relation& relation : bound.mapping->program.relations) {
      sources.push_back(relation.name == "s" ? table : nullptr);
    }
    chased = chase(*bound.mapping, sources, constants_, most_steps, context);
  }

  // Unknowns are lettered in the order in which they are first shown.
  std::vector<std::string> facts(ir::TargetId target) {
    const Facts& facts = chased.instance.targets[target];
    std::vector<std::string> lines(facts.size);
    for (std::size_t row = 0; row < facts.size; ++row) {
      for (const Buffer<Term>& column : facts.columns)
        lines[row] += (lines[row].empty() ? "" : " ") + text(column[row]);
    }
    return lines;
  }

  std::vector<std::string> conflicts() {
    std::vector<std::string> lines;
    for (const SourceConflict& conflict : chased.conflicts) {
      lines.push_back(text(conflict.kept) + " of row " + std::to_string(conflict.kept_from.rows.at(0).row) + ", not " +
                      text(conflict.dropped) + " of row " + std::to_string(conflict.dropped_from.rows.at(0).row));
    }
    return lines;
  }

  Chased chased;

 private:
  std::string text(Term term) {
    if (is_unknown(term)) return {letters_.try_emplace(term, static_cast<char>('A' + letters_.size())).first->second};
    return term == null_term ? "null" : to_text(constants_.decode(term, integer));
  }

  Constants constants_;
  std::map<Term, char> letters_;
};

const std::string star = R"(
    target fact(no, dim_id) with key = (no)
    target dim(id, code) with key = (code)
    map load: s(s) -> fact(f), dim(d), f.no = s.a, f.dim_id = d.id, d.code = s.b)";

TEST(Chase, MakesADimensionOnceForEachKey) {
  Chase run(star, {{1, 7}, {2, 8}, {3, 7}, {3, 7}});
  EXPECT_THAT(run.facts(0), ElementsAre("1 A", "2 B", "3 A"));
  EXPECT_THAT(run.facts(1), ElementsAre("A 7", "B 8"));
  EXPECT_EQ(run.chased.instance.unknowns, 2U);
}

TEST(Chase, EquatesNothingByAKeyThatHoldsANull) {
  Chase run(star, {{1, null}, {2, null}, {2, null}});
  EXPECT_THAT(run.facts(0), ElementsAre("1 A", "2 B"));
  EXPECT_THAT(run.facts(1), ElementsAre("A null", "B null"));
}

TEST(Chase, CopiesANullAndNeverJoinsIt) {
  Chase run(R"(target t(a, b) target u(a, b)
               map copy: s(s) -> t(t), t.a = s.a, t.b = s.b
               map join: t(x), t(y), x.b = y.b -> u(u), u.a = x.a, u.b = y.b)",
            {{1, null}, {2, 5}});
  EXPECT_THAT(run.facts(0), ElementsAre("1 null", "2 5"));
  EXPECT_THAT(run.facts(1), ElementsAre("2 5"));
}

TEST(Chase, ReportsEachConflictOfAKeyOnceAndKeepsTheEarlierRow) {
  Chase run("target t(a, b) with key = (a) map copy: s(s) -> t(t), t.a = s.a, t.b = s.b",
            {{1, 9}, {1, 5}, {1, 5}, {2, 4}, {2, null}});
  EXPECT_THAT(run.facts(0), ElementsAre("1 9", "2 4"));
  EXPECT_THAT(run.conflicts(), ElementsAre("9 of row 0, not 5 of row 1", "4 of row 3, not null of row 4"));
}

TEST(Chase, GoesOnWithTheEarlierValueWhenAMapEquatesConstants) {
  for (const std::string more : {"", ", x.a > 0"}) {
    Chase run(R"(target t(a, b)
                 map copy: s(s) -> t(t), t.a = s.a, t.b = s.b
                 map same: t(x), t(y), x.a = y.a)" +
                  more + " -> x.b = y.b",
              {{1, 9}, {1, 5}, {1, 3}});
    EXPECT_THAT(run.facts(0), ElementsAre("1 9"));
    EXPECT_THAT(run.conflicts(), ElementsAre("9 of row 0, not 5 of row 1", "9 of row 0, not 3 of row 2"));
  }
}

TEST(Chase, FindsAConflictThatOnlyAMergeBringsToLight) {
  Chase run(R"(target owner(id, a) target detail(owner_id, b) with key = (owner_id)
               map load: s(s) -> owner(o), detail(d), o.a = s.a, d.owner_id = o.id, d.b = s.b
               map same: owner(x), owner(y), x.a = y.a -> x.id = y.id)",
            {{1, 9}, {2, 6}, {1, 5}});
  EXPECT_THAT(run.facts(0), ElementsAre("A 1", "B 2"));
  EXPECT_THAT(run.facts(1), ElementsAre("A 9", "B 6"));
  EXPECT_THAT(run.conflicts(), ElementsAre("9 of row 0, not 5 of row 2"));
}

TEST(Chase, EndsWhenAMergeRenamesAFrontier) {
  Chase run(R"(target t(x, a) target u(x, y)
               map load: s(s) -> t(t), t.a = s.a
               map more: t(t) -> u(u), u.x = t.x
               map same: u(u) -> u.x = u.y)",
            {{1, 1}});
  EXPECT_THAT(run.facts(1), ElementsAre("A A"));
}

TEST(Chase, ClosesALongChain) {
  const std::string paths = R"(target path(a, b) map first: s(s) -> path(p), p.a = s.a, p.b = s.b
                               map next: )";
  for (const char* left : {"path(x), s(y)", "path(x), path(y)"}) {
    const Chase run(paths + left + ", x.b = y.a -> path(p), p.a = x.a, p.b = y.b", chain(100));
    EXPECT_EQ(run.chased.instance.targets[0].size, 100U * 101 / 2);
  }
}

TEST(Chase, FollowsALongCascadeOfMerges) {
  // Two lists of the same numbers, which become one from the head on.
  Chase run(R"(target node(id, number, list) with key = (number, list)
               target link(id, next) with key = (id)
               map one: s(s) -> node(x), node(y), link(l), x.number = s.a, y.number = s.b, x.list = 1, y.list = 1,
                                l.id = x.id, l.next = y.id
               map two: s(s) -> node(x), node(y), link(l), x.number = s.a, y.number = s.b, x.list = 2, y.list = 2,
                                l.id = x.id, l.next = y.id
               map heads: node(x), node(y), x.number = 0, y.number = 0 -> x.id = y.id)",
            chain(500));
  EXPECT_THAT(run.facts(1), SizeIs(500));
  EXPECT_THAT(run.conflicts(), IsEmpty());
}

// Facts change under a recursion that is still going on, as each cycle shrinks to one node.
TEST(Chase, CondensesRandomGraphsAsWarshallDoes) {
  constexpr int nodes = 120;
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    Rows edges;
    std::vector<std::bitset<nodes>> reaches(nodes);
    for (int from = 0; from < nodes; ++from) {
      edges.emplace_back(from, (from + 1) % (nodes - seed % 2));
      if (random() % 8 == 0) edges.back().second = static_cast<int>(random() % nodes);
      if (random() % 16 == 0) edges.emplace_back(from, random() % nodes);
    }
    for (const auto& [from, to] : edges) reaches[from].set(to);
    for (int via = 0; via < nodes; ++via) {
      for (std::bitset<nodes>& reached : reaches) {
        if (reached[via]) reached |= reaches[via];
      }
    }
    std::vector<int> leaders(nodes);
    for (int node = 0; node < nodes; ++node) {
      int& leader = leaders[node];
      while (leader < node && !(reaches[node][leader] && reaches[leader][node])) ++leader;
    }
    std::set<std::pair<int, int>> paths;
    for (int pair = 0; pair < nodes * nodes; ++pair) {
      if (reaches[pair / nodes][pair % nodes]) paths.emplace(leaders[pair / nodes], leaders[pair % nodes]);
    }

    const Chase run(R"(target node(id, number) with key = (number) target edge(a, b) target path(a, b)
        map load: s(s) -> node(x), node(y), edge(e), x.number = s.a, y.number = s.b, e.a = x.id, e.b = y.id
        map first: edge(e) -> path(p), p.a = e.a, p.b = e.b
        map next: path(x), edge(e), x.b = e.a -> path(p), p.a = x.a, p.b = e.b
        map cycle: path(x), path(y), x.a = y.b, x.b = y.a -> x.a = x.b)",
                    edges);
    EXPECT_EQ(run.chased.instance.targets[2].size, paths.size()) << "seed " << seed;
  }
}

const std::string endless = R"(target t(a, b)
    map copy: s(s) -> t(t), t.a = s.a, t.b = s.b
    map next: t(x) -> t(y), y.a = x.b)";

TEST(Chase, RunsACycleOnlyUnderAStepLimit) {
  EXPECT_THROW(Chase(endless, {{1, 2}}), Error);
  Chase run(endless, {{1, 2}}, 3);
  EXPECT_FALSE(run.chased.finished);
  EXPECT_THAT(run.facts(0), ElementsAre("1 2", "2 A", "A B"));
}

TEST(Chase, EndsACycleThatTheFactsSatisfy) {
  Chase run(endless, {{1, 2}, {2, 1}}, 2);
  EXPECT_TRUE(run.chased.finished);
  EXPECT_THAT(run.facts(0), UnorderedElementsAre("1 2", "2 1"));
}

TEST(Chase, CanBeCancelled) {
  const std::atomic<bool> cancel = true;
  EXPECT_THROW(Chase(endless, {{1, 2}}, UINT64_MAX, {.cancel = &cancel}), Cancelled);
}

TEST(Chase, TracesAFactToItsMapsAndRows) {
  const Chase run(star + R"(
      target label(dim_id) map labelled: dim(d) -> label(l), l.dim_id = d.id)",
                  {{1, 8}, {2, 7}, {3, 8}});
  const Derivation all = run.chased.provenance->behind(2, 0, 5);
  EXPECT_THAT(all.maps, ElementsAre("labelled", "load"));
  EXPECT_THAT(all.rows, ElementsAre(testing::Field(&RowRef::row, 0), testing::Field(&RowRef::row, 2)));
  EXPECT_FALSE(all.more_rows);
  EXPECT_TRUE(run.chased.provenance->behind(2, 0, 1).more_rows);
}

TEST(Chase, GivesTheSameFactsOnAnyNumberOfThreads) {
  Rows rows;
  for (int i = 0; i < 40'000; ++i) rows.emplace_back(i % 30'011, i % 97 == 0 ? null : i % 30'011 % 5003);
  const Chase one(star, rows, {}, {.threads = 1}), three(star, rows, {}, {.threads = 3});
  EXPECT_EQ(one.chased.instance.targets[0].size, 30'011U);
  for (ir::TargetId target = 0; target < 2; ++target) {
    for (ColumnId column = 0; column < 2; ++column) {
      EXPECT_TRUE(std::ranges::equal(one.chased.instance.targets[target].columns[column],
                                     three.chased.instance.targets[target].columns[column]));
    }
  }
}

}  // namespace
}  // namespace limno::warehouse
