#include "workspace/store.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <map>
#include <numeric>
#include <random>

#include "base/diagnostic.h"
#include "table/graph.h"

namespace limno {
namespace {

namespace fs = std::filesystem;
using Access = Store::Access;
using Random = std::mt19937;

const std::vector<ColumnId> all_columns = {0, 1, 2, 3, 4, 5};

class StoreTest : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  std::string error_on_opening(Access access) const {
    try {
      const Store store(folder, access, {});
    } catch (const Error& error) {
      return error.diagnostic().code;
    }
    return "none";
  }

  fs::path folder = fs::path(testing::TempDir()) / fmt::format("limno-store-{}", getpid());
};

template <typename Cell>
Column column_of(Type type, std::size_t rows, Random& random, Cell cell) {
  ColumnBuilder builder(type);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto luck = random() % 20;
    const bool misfit = luck == 1 && type.kind != Kind::text;
    builder.append(luck == 0 ? Value::null(type)
                   : misfit  ? Value::misfit(type, fmt::format("?{}", random() % 50))
                             : cell());
  }
  return std::move(builder).finish();
}

// Every table has its own widths, scale, style and dictionaries. Columns 0 and 2 share theirs.
TablePtr random_rows(const std::vector<RowId>& numbers, Random& random) {
  const std::size_t rows = numbers.size();
  const Column texts = column_of({}, 3 * rows, random, [&] { return Value::of_text(std::to_string(random() % 900)); });
  const auto some_texts = [&] {
    std::vector<RowId> picked(rows);
    for (RowId& row : picked) row = random() % texts.size;
    return texts.take(picked);
  };
  Column mostly = column_of({}, rows, random,
                            [&] { return Value::of_text(random() % 9 == 0 ? "x" : std::to_string(random() % 300)); });
  ColumnBuilder reread({Kind::integer});
  for (std::size_t code = 0; code < mostly.dictionary->size(); ++code) {
    const std::string text((*mostly.dictionary)[code]);
    reread.append(text.empty()  ? Value::null()
                  : text == "x" ? Value::misfit({Kind::integer}, text)
                                : Value::integer(std::stoi(text)));
  }
  mostly.reread = share(std::move(reread).finish());
  const Type decimal{Kind::decimal, static_cast<std::uint8_t>(random() % 4)}, moment{Kind::timestamp};
  const Int128 unit = power_of_ten(static_cast<int>(random() % 25));
  Column moments = column_of(moment, rows, random, [&] { return Value::exact(moment, random()); });
  if (random() % 2 == 0) moments.style = {'T', static_cast<TimestampStyle::Zone>(random() % 2)};

  Table table{.name = "t", .rows = rows, .lineage = Lineage(), .graph = std::make_shared<GraphFacts>()};
  table.columns = {share(some_texts()),
                   share(std::move(mostly)),
                   share(some_texts()),
                   share(column_of(decimal, rows, random,
                                   [&] { return Value::exact(decimal, (Int128{random() % 200} - 100) * unit); })),
                   share(column_of({Kind::floating}, rows, random, [&] { return Value::floating(random() / 7.0); })),
                   share(std::move(moments))};
  for (const ColumnPtr& column : table.columns) table.schema.push_back({.name = "c", .type = column->type});
  table.schema[1].mostly = {Kind::integer};
  table.lineage->offsets.push_back(0);
  for (RowId row = 0; row < rows; ++row) {
    if (random() % 30 == 0) table.origins.start_file(row, fmt::format("{}.csv", random() % 3));
    if (random() % 10 == 0) table.origins.mark_line(row, 1 + random() % 1000);
    for (auto left = random() % 3; left > 0; --left) table.lineage->rows.push_back({1, static_cast<RowId>(random())});
    table.lineage->offsets.push_back(table.lineage->rows.size());
  }
  table.origins.set_numbers(share(Buffer<RowId>::copy_of(numbers)));
  return std::make_shared<const Table>(std::move(table));
}

// All that can be asked of a row.
std::string describe(const Table& table, RowId row) {
  std::string text = fmt::format("{}:{}", table.origins.file(row), table.origins.line(row).value_or(0));
  for (const ColumnPtr& column : table.columns) {
    const Value value = column->value(row);
    text += fmt::format(" {}={}", static_cast<int>(value.state), column->spelling(row));
    if (is_exact(value.type.kind)) text += "/" + to_string(value.units * power_of_ten(3 - value.type.scale));
    if (column->reread && value.state == State::value) text += "~" + to_text(column->reread->value(column->ints[row]));
  }
  for (const RowRef& made_from : table.lineage->of(row)) text += fmt::format(" <{}", made_from.row);
  return text;
}

using Model = std::map<RowId, std::string>;

Model model_of(const Table& table) {
  Model model;
  for (RowId row = 0; row < table.rows; ++row) {
    EXPECT_TRUE(row == 0 || table.origins.number(row - 1) < table.origins.number(row));
    model[table.origins.number(row)] = describe(table, row);
  }
  EXPECT_EQ(table.columns[0]->dictionary, table.columns[2]->dictionary);
  EXPECT_EQ(table.columns[3]->type, table.schema[3].type);
  return model;
}

std::vector<RowId> some_below(RowId limit, unsigned one_in, Random& random) {
  std::vector<RowId> numbers;
  for (RowId number = 0; number < limit; ++number) {
    if (random() % one_in == 0) numbers.push_back(number);
  }
  return numbers;
}

void expect_rows(const StoredRelation& relation, const Model& model, Random& random) {
  ASSERT_EQ(relation.rows(), model.size());
  ASSERT_EQ(model_of(relation.all(all_columns, {})), model);
  const auto numbers = some_below(relation.next_number() + 5, 1 + random() % 40, random);
  Model some;
  for (const RowId number : numbers) {
    if (model.contains(number)) some[number] = model.at(number);
  }
  ASSERT_EQ(model_of(relation.take(numbers, all_columns)), some);
  for (const StoredRun* run : relation.runs()) {
    std::vector<RowId> places(4);
    for (RowId& place : places) place = random() % run->rows();
    const Table taken = run->take(places, all_columns, true);
    for (RowId row = 0; row < taken.rows; ++row) {
      if (run->is_live(places[row])) {
        ASSERT_EQ(describe(taken, row), model.at(taken.origins.number(row)));
      }
    }
  }
}

TEST_F(StoreTest, GivesBackItsRowsAfterAnyChanges) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    fs::remove_all(folder);
    std::optional<Store> store(std::in_place, folder, Access::create, Context());
    const TablePtr first = random_rows(some_below(seed * 150, 1 + seed % 2, random), random);
    store->put_relation("t", first, seed * 150, {});
    Model model = model_of(*first);
    for (int step = 0; step < 30; ++step) {
      const StoredRelation& relation = *store->relation("t");
      const unsigned rarity = step % 13 == 12 ? 1 + seed % 2 : 5 + random() % 100;
      const Table removed = relation.take(some_below(relation.next_number(), rarity, random), all_columns);
      for (RowId row = 0; row < removed.rows; ++row) model.erase(removed.origins.number(row));
      auto numbers = some_below(relation.next_number() + 20, 2 + random() % 10, random);
      std::erase_if(numbers, [&](RowId number) { return model.contains(number); });
      const TablePtr added = random_rows(numbers, random);
      model.merge(model_of(*added));
      store->apply("t", {{TablePtr(), &removed}, added}, {});
      if (random() % 2 == 0) {
        store->commit();
        store.emplace(folder, Access::write, Context());
      }
      ASSERT_NO_FATAL_FAILURE(expect_rows(*store->relation("t"), model, random)) << step;
      ASSERT_LE(store->relation("t")->runs().size(), 8U);
    }
  }
}

TEST_F(StoreTest, AddsUpCountsPastSixtyFourBits) {
  constexpr RowId rows = 3000;
  Random random(1);
  std::vector<Int128> model(rows);
  std::optional<Store> store(std::in_place, folder, Access::create, Context());
  for (int step = 0; step < 60; ++step) {
    CountChanges changes;
    for (const RowId number : some_below(rows, step % 20 == 0 ? 1 : 1 + random() % 200, random)) {
      const Int128 count = step > 15 && step < 30 ? 0 : Int128{random() % 1000} << (step % 7 == 6 ? 80 : 0);
      changes.numbers.push_back(number);
      changes.wide_amounts.push_back(count - std::exchange(model[number], count));
    }
    store->add_counts("c", changes);
    store->commit();
    store.emplace(folder, Access::write, Context());

    const auto numbers = some_below(rows, 1 + step % 30, random);
    const Buffer<Count> counts = store->counts("c")->at(numbers);
    for (std::size_t i = 0; i < numbers.size(); ++i)
      ASSERT_TRUE(counts[i] == static_cast<Count>(model[numbers[i]])) << step;
    const auto counted = static_cast<std::size_t>(rows - std::ranges::count(model, 0));
    for (const std::size_t wanted : {5, 5000}) {
      const Buffer<RowId> leaders = store->counts("c")->leading_rows(wanted);
      ASSERT_EQ(leaders.size(), std::min(wanted, counted));
      for (const RowId row : leaders) ASSERT_TRUE(model[row] > 0);
    }
  }
}

TEST_F(StoreTest, AReaderKeepsItsStateWhileAWriterRemovesTheFiles) {
  Random random(2);
  Store writer(folder, Access::create, {});
  const TablePtr first = random_rows(some_below(100, 1, random), random);
  const std::string long_text(5'000'000, 'x');
  writer.put_relation("t", first, 100, {});
  writer.put_record("a/2", "short");
  writer.put_record("a/1", long_text);
  EXPECT_EQ(error_on_opening(Access::read), "no-workspace");
  EXPECT_EQ(error_on_opening(Access::create), "workspace-locked");
  writer.commit();
  EXPECT_EQ(error_on_opening(Access::write), "workspace-locked");
  EXPECT_EQ(error_on_opening(Access::create), "workspace-exists");

  const Store reader(folder, Access::read, {});
  writer.drop_relation("t");
  writer.drop_record("a/1");
  writer.put_record("a/2", "later");
  writer.commit();
  EXPECT_TRUE(fs::is_empty(folder / "runs"));
  EXPECT_EQ(model_of(reader.relation("t")->all(all_columns, {})), model_of(*first));
  EXPECT_TRUE(reader.records("a/") ==
              (std::vector<std::pair<std::string, std::string>>{{"a/1", long_text}, {"a/2", "short"}}));
  EXPECT_EQ(Store(folder, Access::read, {}).record("a/2"), "later");
}

TEST_F(StoreTest, WhatWasNotCommittedLeavesNothing) {
  const std::string long_text(5'000'000, 'x');
  Store(folder, Access::create, {}).put_record("a", long_text);
  EXPECT_FALSE(fs::exists(folder));
  Store(folder, Access::create, {}).commit();
  Store(folder, Access::write, {}).put_record("a", long_text);
  EXPECT_TRUE(fs::is_empty(folder / "runs"));
  EXPECT_EQ(Store(folder, Access::read, {}).record("a"), std::nullopt);
}

}  // namespace
}  // namespace limno
