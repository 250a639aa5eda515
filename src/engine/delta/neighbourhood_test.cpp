#include "engine/delta/neighbourhood.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "engine/delta/index/key_hash.h"
#include "engine/delta/memory_relation.h"
#include "engine/engine.h"
#include "rules/bind.h"
#include "rules/parse.h"
#include "table/type_cells.h"

namespace limno {
namespace {

const Context context{.threads = 2};

Field field(std::string name, Kind kind, std::uint8_t scale = 0) {
  return {.name = std::move(name), .type = {kind, scale}, .typing = Typing::inferred};
}

const Schema schema = {
    field("k", Kind::integer),    field("x", Kind::integer),
    field("y", Kind::decimal, 2), field("f", Kind::floating),
    field("s", Kind::text),       field("at", Kind::timestamp),
    field("wide", Kind::integer), {.name = "m", .typing = Typing::inferred, .mostly = Type{Kind::integer}}};

using CellOf = std::function<std::string(RowId row, ColumnId column)>;

// Typed as a workspace types them, so each table has dictionaries of its own.
TablePtr table_of_cells(const std::vector<RowId>& numbers, const CellOf& cell_of, std::size_t columns = schema.size()) {
  Table table{.rows = numbers.size(), .schema = Schema(schema.begin(), schema.begin() + columns)};
  for (ColumnId column = 0; column < columns; ++column) {
    ColumnBuilder texts({});
    for (RowId row = 0; row < table.rows; ++row) texts.append(Value::of_text(cell_of(row, column)));
    const Field& own = schema[column];
    CellStore store({.frozen = FrozenType{own.mostly.value_or(own.type), own.mostly.has_value()}}, context.threads);
    Column cells = type_cells(store, store.add(std::move(texts).finish(), context), false, context).column;
    EXPECT_EQ(cells.type, own.type);
    table.columns.push_back(share(std::move(cells)));
  }
  table.origins.set_numbers(share(Buffer<RowId>::copy_of(numbers)));
  return std::make_shared<const Table>(std::move(table));
}

std::vector<RowId> numbers_from(RowId first, std::size_t count) {
  std::vector<RowId> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

// Sources t and u are relations 0 and 1.
ir::Program program_of(const std::vector<std::string>& rules, const Schema& columns = schema) {
  std::string text = "source t = 't.csv' source u = 'u.csv'\n";
  for (std::size_t i = 0; i < rules.size(); ++i) text += fmt::format("rule r{}: {}\n", i, rules[i]);
  const BoundProgram bound =
      bind(parse_rules({"r.limno", text}), {{"t", columns}, {"u", columns}}, Value::exact({Kind::timestamp}, 0));
  for (const BoundRule& rule : bound.rules) {
    for (const Diagnostic& mistake : rule.mistakes) throw Error(mistake);
  }
  return bound.program;
}

WatchedQuery watched(const ir::Rule& rule) {
  WatchedQuery query{.from = rule.premise};
  for (const ir::Rule::Breach& breach : rule.breaches) query.alternatives.push_back(breach.conditions);
  return query;
}

class RandomData {
 public:
  explicit RandomData(std::uint32_t seed)
      : random_(seed), keys_(1 + below(12)), values_(2 + below(300)), dirt_(below(3)) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }

  TablePtr rows(const std::vector<RowId>& numbers) {
    std::vector<std::size_t> levels;
    for (std::size_t row = 0; row < numbers.size(); ++row) levels.push_back(below(values_));
    const char separator = below(4) == 0 ? 'T' : ' ';
    return table_of_cells(numbers, [&](RowId row, ColumnId column) -> std::string {
      if (below(20) < dirt_) return below(2) == 0 ? "" : fmt::format("odd{}", below(2));
      // Columns mostly rise together, so that zones rule something out.
      const long level = static_cast<long>(below(10) == 0 ? below(values_) : levels[row]) - 5;
      const std::string cells[] = {
          fmt::format("{}", below(keys_)),
          fmt::format("{}", level),
          fmt::format("{:.{}f}", level / 4.0, row == 0 ? 2 : below(3)),
          fmt::format("{}e-1", level),
          fmt::format("a long shared start {}", level / 3),
          fmt::format("2024-01-01{}{:02}:00:00", separator, (level + 5) % 24),
          fmt::format("{}{}{:03}", level % 2 == 0 ? "-" : "", std::string(35, '9'), 994 - level),
          fmt::format("{}", level / 2)};
      return cells[column];
    });
  }

  Change change_of(const MemoryRelation& relation) {
    const TablePtr live = relation.table();
    std::vector<RowId> removed, added;
    const std::size_t odds = below(2) == 0 ? 200 : 8;
    for (RowId row = 0; row < live->rows; ++row) {
      if (below(odds) != 0) continue;
      removed.push_back(live->origins.number(row));
      if (below(2) == 0) added.push_back(removed.back());
    }
    for (const RowId number : numbers_from(relation.next_number(), below(3))) added.push_back(number);
    Change change;
    if (!removed.empty())
      change.removed = std::make_shared<const Table>(relation.take(removed, numbers_from(0, schema.size())));
    if (!added.empty()) change.added = rows(added);
    return change;
  }

 private:
  std::mt19937 random_;
  std::size_t keys_, values_, dirt_;
};

// Sums of hashes of the violations that have a marked row as some atom, and of the others.
using Marks = std::vector<std::vector<char>>;  // by atom and number
std::pair<std::uint64_t, std::uint64_t> violations(const ir::Program& program, const ir::Rule& rule,
                                                   const std::vector<TablePtr>& tables, const Marks& marks) {
  std::uint64_t marked = 0, others = 0;
  Engine engine(program, tables, context);
  engine.list(rule, engine.detect(rule, 0), [&](const ViolationBatch& batch) {
    for (std::size_t i = 0; i < batch.size; ++i) {
      std::uint64_t hash = 1;
      bool has_mark = false;
      for (std::size_t atom = 0; atom < marks.size(); ++atom) {
        const RowId number = tables[rule.premise.atoms[atom].relation]->origins.number(batch.rows[atom][i]);
        has_mark |= marks[atom][number] != 0;
        hash = ((hash ^ hash >> 29U) + number) * 0x9e3779b97f4a7c15;
      }
      (has_mark ? marked : others) += hash ^ hash >> 31U;
    }
  });
  return {marked, others};
}

void expect_true_cells(const Table& some, const Table& all) {
  std::map<RowId, RowId> places;
  for (RowId row = 0; row < all.rows; ++row) places[all.origins.number(row)] = row;
  for (RowId row = 0; row < some.rows; row += 3) {
    const RowId place = places.at(some.origins.number(row));
    for (ColumnId column = 0; column < some.columns.size(); ++column) {
      if (!some.columns[column]) continue;
      ASSERT_TRUE(some.columns[column]->value(row) == all.columns[column]->value(place)) << column;
      ASSERT_EQ(some.columns[column]->spelling(row), all.columns[column]->spelling(place));
    }
  }
}

const std::vector<std::string> rules = {
    "t(a) -> a.x < 20",
    "unique t(k, x)",
    "t(k) determines (s, y, at)",
    "t(m) determines (f) where k > 0",
    "never t(a), t(b), a.k = b.k, a.x > b.x, a.y < b.y",
    "never t(a), t(b), a.x >= b.x, a.f < b.f, a.s <= b.s, a.at > b.at, a.y > b.y",
    "never t(a), u(b), a.x = b.y, a.at is distinct from b.at",
    "never t(a), u(b), a.y is not distinct from b.x, a.f = b.f",
    "never t(a), u(b), a.k = b.k, a.x <= b.y",
    "never t(a), u(b), a.k = b.k, a.y > b.x, a.y < b.x + 2",
    "never t(a), u(b), a.k = b.k, a.x != b.y",
    "never t(a), u(b), a.s > b.s, a.m < b.x",
    "never t(a), u(b), abs(a.x - b.y) <= 1",
    "never t(a), u(b), abs(a.f - b.f) < 0.3",
    "never t(a), u(b), abs(a.wide - b.wide) < 7",
    "never t(a), u(b), a.k = b.k, a.wide > b.wide, a.wide < b.y",
    "never t(a), u(b), a.x - b.x = 2",
    "never t(a), u(b), a.k + 1 = b.k, upper(a.s) = upper(b.s) or a.x is null or a.y = b.y",
    "never t(a), u(b), levenshtein(a.s, b.s) < 1",
    "never t(a), t(b), a = b or a.y = b.x",
    "never u(a), t(b), u(c), a.x = b.x, b.y = c.y, c.k != a.k",
    "never u(a), u(b), u(c), t(d), a.s = b.s, b.x < c.x, b.k = c.k, d.x = b.x, d.k = 1",
    "t(x) references u(x)",
    "u(a) -> count(b for t(b), b.k = a.k, b.x > a.x) < 5",
    "u(a) -> a.y * 9 > sum(b.y for t(b), b.x = a.x or b.s = a.s)",
    "t(a), a.k = 0 -> a.x > avg(b.x for u(b))",
    "t(a) -> exists(u(b), u(c), b.x = a.x, c.k = b.k, c.y > b.y)",
    "u(a) -> exists(t(b), b.x = a.x, not exists(u(c), c.y = b.y, c.k != a.k))",
    "u(a) -> exists(u(b), b.k = a.k, count(c for t(c), c.x = a.x) > b.k)",
    "u(a), t(b), a.x = b.x -> exists(t(c), c.k = a.k, c.y = b.y, c.f > b.f)",
    "u(a) -> 9 > max(count(c for t(c), c.s = b.s) for u(b), b.k = a.k)",
};

TEST(Neighbourhood, HoldsAllThatAChangeAffects) {
  const ir::Program program = program_of(rules);
  // Fixed seeds, so that a failure can be replayed.
  for (std::uint32_t seed = 0; seed < 80; ++seed) {
    RandomData data(seed);
    MemoryRelation t(data.rows(numbers_from(0, 1 + data.below(seed % 5 == 0 ? 700 : 150))));
    MemoryRelation u(data.rows(numbers_from(3, 1 + data.below(60))));
    for (std::size_t runs = data.below(3); runs > 0; --runs) {
      t.apply(data.change_of(t));
      u.apply(data.change_of(u));
    }
    const Changes changes = {seed % 3 == 1 ? Change() : data.change_of(t),
                             seed % 3 == 2 ? Change() : data.change_of(u)};
    const std::vector<const StoredRelation*> stored = {&t, &u};
    const std::vector<TablePtr> before = {t.table(), u.table()};
    std::vector<Neighbourhood> gathered;
    for (const ir::Rule& rule : program.rules) {
      gathered.push_back(gather(watched(rule), program, stored, changes, context));
      const Table& first = *before[rule.premise.atoms[0].relation];
      if (seed % 5 != 1 || first.rows == 0) continue;
      const std::vector<RowId> given = {first.origins.number(data.below(first.rows))};
      Marks marks(rule.premise.atoms.size(), std::vector<char>(1000));
      marks[0][given[0]] = 1;
      EXPECT_EQ(
          violations(program, rule, gather_around(watched(rule), program, stored, 0, given, context), marks).first,
          violations(program, rule, before, marks).first)
          << seed << " " << rule.name;
    }
    t.apply(changes[0]);
    u.apply(changes[1]);
    const std::vector<TablePtr> after = {t.table(), u.table()};

    for (std::size_t i = 0; i < rules.size(); ++i) {
      SCOPED_TRACE(fmt::format("seed {}: {}", seed, rules[i]));
      const ir::Rule& rule = program.rules[i];
      const Neighbourhood& near = gathered[i];
      Marks marks;
      for (const ir::Atom& atom : rule.premise.atoms) {
        const Vicinity& vicinity = near.relations[atom.relation];
        std::vector<char> own(1000);
        for (const RowId row : near.touched[marks.size()]) own[vicinity.after->origins.number(row)] = 1;
        for (const TablePtr& table : {vicinity.before, vicinity.after}) {
          for (RowId row = vicinity.unchanged; row < table->rows; ++row) own[table->origins.number(row)] = 1;
        }
        marks.push_back(std::move(own));
      }
      const auto [old_marked, old_others] = violations(program, rule, before, marks);
      const auto [new_marked, new_others] = violations(program, rule, after, marks);
      const std::vector<Vicinity>& small = near.relations;
      ASSERT_EQ(old_others, new_others);
      ASSERT_EQ(violations(program, rule, {small[0].before, small[1].before}, marks).first, old_marked);
      ASSERT_EQ(violations(program, rule, {small[0].after, small[1].after}, marks).first, new_marked);
      if (small[0].after) expect_true_cells(*small[0].after, *after[0]);
    }
  }
}

// Four keys, in each of which y rises with x in long steps. Row 1000 alone has too low a y.
TablePtr steps(const std::vector<RowId>& numbers) {
  const auto cell_of = [&](RowId row, ColumnId column) {
    const RowId number = numbers[row], x = number * 7919U % 5000;
    return column < 2 ? fmt::to_string(column == 0 ? number % 4 : x)
                      : fmt::format("{}.25", number == 1000 ? 0 : x / 100);
  };
  return table_of_cells(numbers, cell_of, 3);
}

TEST(Neighbourhood, IsNoLargerThanItMustBe) {
  constexpr RowId rows = 100'000;
  const ir::Program program =
      program_of({"never t(a), t(b), a.k = b.k, a.x > b.x, a.y < b.y", "t(x) determines (y, k)",
                  "never t(a), t(b), a.k = b.k, a.x < b.x + 1000000", "t(a) -> a.x > 0", "never t(a), t(b), a.x > b.y"},
                 Schema(schema.begin(), schema.begin() + 3));
  const MemoryRelation t(steps(numbers_from(0, rows)));
  const std::vector<const StoredRelation*> stored = {&t, &t};
  const auto unchanged = [&](std::size_t rule, const std::vector<RowId>& added) {
    const Changes changes = {{.added = steps(added)}, {}};
    return gather(watched(program.rules[rule]), program, stored, changes, context).relations[0].unchanged;
  };
  EXPECT_EQ(unchanged(0, numbers_from(rows, 20'000)), 1);
  EXPECT_EQ(unchanged(1, numbers_from(rows, 20'000)), 1);
  EXPECT_EQ(indexes_for(watched(program.rules[1]), program).size(), 1);
  std::vector<RowId> of_one_key = numbers_from(rows, 50'000);
  for (RowId& number : of_one_key) number *= 4;
  EXPECT_EQ(unchanged(2, of_one_key), rows / 4);
  EXPECT_EQ(unchanged(3, {rows}), 0);
  EXPECT_EQ(unchanged(4, numbers_from(rows, 100)), rows);
}

TEST(Index, FindsKeysByValue) {
  const std::vector<std::string> cells = {"1.50", "", "odd", "2", "1.5", "other"};
  const auto cell_of = [&](RowId row, ColumnId column) { return column == 2 ? cells[row] : "7"; };
  const MemoryRelation t(table_of_cells(numbers_from(10, cells.size()), cell_of, 3));
  const std::vector<ColumnId> key = {2, 0};
  const IndexSpec ordered{.keys = {ir::column(0, 0, schema[0].type), ir::column(0, 2, schema[2].type)},
                          .ordered = {ir::column(0, 1, schema[1].type)},
                          .covered = {2}};
  const IndexSpec spec = serving_index({&ordered, 1}, index_on_columns(0, schema, key));
  EXPECT_EQ(spec.name(), ordered.name());
  t.runs()[0]->index(ordered);

  const Type tenths{Kind::decimal, 1};
  ColumnBuilder wanted(tenths), sevens({Kind::integer});
  for (const Value& value : {Value::exact(tenths, 15), Value::null(tenths), Value::misfit(tenths, "odd")}) {
    wanted.append(value);
    sevens.append(Value::integer(7));
  }
  const std::vector<ColumnPtr> keys = {share(std::move(wanted).finish()), share(std::move(sevens).finish())};
  const Table found = find_by_keys(t, spec, keys, key, context);
  std::vector<RowId> numbers;
  for (RowId row = 0; row < found.rows; ++row) numbers.push_back(found.origins.number(row));
  EXPECT_EQ(numbers, (std::vector<RowId>{10, 11, 12, 14}));
  const Table covered = find_cells_by_keys(t, spec, keys, schema, key, context);
  EXPECT_EQ(covered.origins.number(3), 14);
  EXPECT_EQ(covered.columns[2]->spelling(3), "1.5");
}

TEST(Index, MissesNothingWhereHashesCollide) {
  const ir::Program program = program_of({"t(k) determines (x)"}, Schema(schema.begin(), schema.begin() + 2));
  Buffer<std::int64_t> all(300'000);
  std::iota(all.begin(), all.end(), 0);
  const ColumnPtr keys = share(Column{
      .type = {Kind::integer}, .size = all.size(), .ints = IntVector::copy_of(std::span<const std::int64_t>(all))});
  const auto hashes = probing::hash_keys({ir::column(0, 0, keys->type)}, {&keys, 1}, keys->size, context);
  std::unordered_map<probing::KeyHash, std::size_t> seen;
  std::size_t second = 0;
  while (second < hashes.size() && seen.emplace(hashes[second], second).second) ++second;
  ASSERT_LT(second, hashes.size());

  // The two keys have the values 0 and 1, and then the first gets a 1 too.
  const auto rows = [&](const std::vector<RowId>& numbers) {
    const auto cell_of = [&](RowId row, ColumnId column) {
      const RowId number = numbers[row];
      if (column == 0) return fmt::to_string(number % 2 == 0 ? seen[hashes[second]] : second);
      return fmt::to_string(number == 200 ? 1 : number % 2);
    };
    return table_of_cells(numbers, cell_of, 2);
  };
  const MemoryRelation t(rows(numbers_from(0, 200)));
  const std::vector<const StoredRelation*> stored = {&t, &t};
  const Neighbourhood near = gather(watched(program.rules[0]), program, stored, {{.added = rows({200})}, {}}, context);
  EXPECT_EQ(near.relations[0].unchanged, 100);
  for (RowId row = 0; row < near.relations[0].unchanged; ++row)
    EXPECT_EQ(near.relations[0].after->origins.number(row) % 2, 0);
}

// Workspaces hold these, so a change to either takes a new index_version.
TEST(Index, KeepsItsNamesAndBytes) {
  const std::vector<std::string> cells = {"1", "odd", "2.50", "1e-1", "text", "2024-01-01 07:00:00"};
  const auto cell_of = [&](RowId row, ColumnId column) { return row % 7 == column + 1 ? "" : cells[column]; };
  IndexSpec spec = index_on_columns(0, schema, numbers_from(0, cells.size()));
  spec.ordered = {spec.keys[4], spec.keys[3]};
  spec.covered = {0, 2};
  const Buffer<std::byte> bytes =
      build_index(spec, table_of_cells(numbers_from(0, 300), cell_of, cells.size()), context);
  EXPECT_EQ(spec.name(), "f837b93d2c23ed86");
  EXPECT_EQ(probing::stable_hash({reinterpret_cast<const char*>(bytes.data()), bytes.size()}), 11038551150717187071U);
}

}  // namespace
}  // namespace limno
