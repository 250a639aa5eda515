#include "cluster/pieces/encoding.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "io/reading.h"

namespace limno::cluster {
namespace {

const std::vector<std::vector<std::string>> cell_pools = {
    {"1", "-7", "+3", "NA", "", "40000", "5000000000", "2", "3", "4", "5", "6", "7", "8", "9", "10", "oops"},
    {"1.5", "2.25", "3", "", "99999999999999999999999.125"},
    {"1e400", "1.5e-30", "2", ""},
    {"2024-01-31T07:10:00Z", "2024-01-31T07:10:00.5Z", "2024-02-01 00:00:00", ""},
    {"1", "2", "3", "4", "5", "6", "x", "y", ""},
    {"a", "bb", "", "a rather long text that no small dictionary would hold"},
    {""},
};

Piece random_piece(std::mt19937& random, std::size_t rows) {
  Table loose{.rows = rows};
  for (const std::vector<std::string>& pool : cell_pools) {
    loose.schema.push_back({.name = fmt::format("c{}", loose.schema.size()), .typing = Typing::inferred});
    loose.columns.push_back(loose_cells(rows, [&](RowId) { return std::string_view(pool[random() % pool.size()]); }));
  }
  loose.origins.start_file(0, "a.csv");
  for (RowId row = 0; row < rows; row += 1 + random() % 20) loose.origins.mark_line(row, 2 + 3 * row);
  return piece_of(retype_rows(loose, {.name = "t"}, {}).table);
}

Shape shape_of(const Piece& piece) {
  return {.name = "t", .schema = piece.table->schema, .columns = every_column(piece.table->schema)};
}

std::vector<std::string> described(const Piece& piece) {
  std::vector<std::string> rows;
  for (RowId row = 0; row < piece.rows(); ++row) {
    std::string& text = rows.emplace_back(fmt::format("{} at {}", piece.id(row), piece.line(row)));
    for (const ColumnPtr& column : piece.table->columns) {
      text += fmt::format("|{} {} {}", static_cast<int>(column->state(row)), to_text(column->value(row)),
                          column->spelling(row));
      if (!column->reread || column->state(row) != State::value) continue;
      text += " as " + to_text(column->reread->value(static_cast<std::size_t>(column->ints[row])));
    }
  }
  return rows;
}

TEST(Pieces, RowsThatAreDealtOutAndStackedAreWhatTheyWere) {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const std::size_t rows = 1 + random() % 600;
    Buffer<GlobalId> ids = ids_from(seed % 2 == 0 ? 0 : GlobalId{5} << 32U, rows);
    for (std::size_t row = 1; seed % 3 == 0 && row < rows; ++row) ids[row] = ids[row - 1] + 1 + random() % 100'000;
    const Piece whole = renumbered(random_piece(random, rows), std::move(ids));
    const Shape shape = shape_of(whole);

    // Some rows go twice.
    std::vector<Buffer<RowId>> shares(1 + random() % 5);
    for (RowId row = 0; row < rows; ++row) {
      const std::size_t first = seed % 4 == 0 ? row * shares.size() / rows : random() % shares.size();
      shares[first].push_back(row);
      if (first > 0 && random() % 50 == 0) shares[0].push_back(row);
    }
    std::vector<std::string> records;
    PieceEncoder encoder(whole, {shape.columns}, seed % 5 == 0 ? 2000 : usual_record_bytes);
    for (const Buffer<RowId>& some : shares)
      encoder.encode(some, [&](std::string bytes) { records.push_back(std::move(bytes)); });
    std::ranges::shuffle(records, random);

    const std::vector<std::string_view> views(records.begin(), records.end());
    EXPECT_EQ(described(stack_records(views, {&shape, 1}, 0, {})), described(whole)) << seed;
  }
}

TEST(Pieces, ManyLongRowsAreCutIntoRecordsOfBoundedSize) {
  constexpr std::size_t rows = 500, limit = 20'000;
  std::string text;
  Table table{.rows = rows, .schema = {{.name = "text"}}};
  table.columns.push_back(
      loose_cells(rows, [&](RowId row) -> std::string_view { return text = fmt::format("{:x>900}", row); }));
  std::size_t records = 0;
  PieceEncoder(piece_of(std::make_shared<const Table>(std::move(table))), {{0}}, limit)
      .encode(rows_below(rows), [&](const std::string& bytes) {
        EXPECT_LT(bytes.size(), limit + 1500);
        ++records;
      });
  EXPECT_LT(records, 30);
}

TEST(Pieces, APortionTakesItsPlaceAndScaleWhenItIsDecoded) {
  Table table{.rows = 2, .schema = {{.name = "n", .type = {Kind::integer}}}};
  ColumnBuilder numbers({Kind::integer});
  for (const int number : {7, 8}) numbers.append(Value::integer(number));
  table.columns.push_back(share(std::move(numbers).finish()));
  table.origins.start_file(0, "b.csv");
  table.origins.mark_line(0, 1);
  std::string record;
  encode_portion(piece_of(std::make_shared<const Table>(std::move(table))), 1,
                 [&](std::string bytes) { record = std::move(bytes); });

  constexpr GlobalId far = 6'000'000'000;
  const Shape shape{.schema = {{.name = "absent"}, {.name = "n", .type = {Kind::decimal, 2}}},
                    .columns = {0, 1},
                    .files = {{0, "a.csv"}, {far - 5, "b.csv"}},
                    .portions = {{}, {.first_id = far, .lines_before = 6, .columns = {1}}}};
  const Piece piece = decode_piece(record, {&shape, 1}, 0);
  EXPECT_EQ(described(piece),
            (std::vector<std::string>{"6000000000 at 7|1  |0 7.00 7", "6000000001 at 8|1  |0 8.00 8"}));
  EXPECT_EQ(placed(piece, shape)->origins.file(1), "b.csv");
  EXPECT_EQ(placed(piece, shape)->origins.line(1), 8);
}

TEST(Pieces, ColumnsThatShareADictionaryStillDo) {
  const std::vector<std::string> nodes = {"a", "b", "c", "d"};
  const ColumnPtr all = loose_cells(nodes.size(), [&](RowId row) { return std::string_view(nodes[row]); });
  Table table{.rows = 2, .schema = {{.name = "from"}, {.name = "to"}}};
  table.columns = {share(all->take(std::vector<RowId>{0, 1})), share(all->take(std::vector<RowId>{1, 2}))};
  const Piece edges = piece_of(std::make_shared<const Table>(std::move(table)));
  const Shape shape = shape_of(edges);
  std::vector<std::string> records;
  PieceEncoder encoder(edges, {shape.columns});
  for (const RowId row : {0U, 1U})
    encoder.encode({&row, 1}, [&](std::string bytes) { records.push_back(std::move(bytes)); });

  const Piece stacked =
      stack_records(std::vector<std::string_view>(records.begin(), records.end()), {&shape, 1}, 0, {});
  EXPECT_EQ(stacked.table->columns[0]->dictionary, stacked.table->columns[1]->dictionary);
  EXPECT_EQ(stacked.table->columns[0]->dictionary->size(), 3);
  EXPECT_EQ(described(stacked), described(edges));
}

}  // namespace
}  // namespace limno::cluster
