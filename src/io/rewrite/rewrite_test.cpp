#include "io/rewrite/rewrite.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "io/output_file.h"
#include "io/table_writer.h"

namespace limno::rewrite {
namespace {

namespace fs = std::filesystem;

class Rewrite : public testing::Test {
 protected:
  ~Rewrite() override { fs::remove_all(folder); }

  Source read(const std::string& name) { return read_source(spec_of(name), {.all = true}, context); }
  SourceSpec spec_of(const std::string& name) const { return {.name = "t", .location = name, .base = folder}; }

  SourceCopy copy_of(const std::string& name, const Source& source, std::vector<Edit> edits) {
    const SourceSpec spec = spec_of(name);
    const std::vector<EditedSource> sources{{spec, source, edits}};
    return write_copies(sources, folder / std::to_string(copies++), "changes.csv", context).at(0);
  }

  std::string edited(const std::string& name, std::string_view content, std::vector<Edit> edits) {
    write_file(folder / name, content);
    const SourceCopy copy = copy_of(name, read(name), std::move(edits));
    std::ostringstream text;
    text << std::ifstream(copy.spec.base / copy.path).rdbuf();
    return text.str();
  }

  fs::path folder = fs::temp_directory_path() / ("limno-rewrite-" + std::to_string(getpid()));
  Context context;
  int copies = 0;
};

TEST_F(Rewrite, DeletesRowsOfDelimitedText) {
  EXPECT_EQ(edited("a.csv", "k,v\r\n1,\"x\r\ny\"\r\n2,b\r\n\r\n3,c", {{0}, {2}, {0, 1, "lost"}}), "k,v\r\n2,b\r\n\r\n");
}

TEST_F(Rewrite, KeepsARowWhoseOnlyFieldIsEmptied) { EXPECT_EQ(edited("a.csv", "k\na\nb\n", {{0, 0}}), "k\n\"\"\nb\n"); }

TEST_F(Rewrite, DeletesAnySetOfJsonRecords) {
  for (unsigned deleted = 0; deleted < 16; ++deleted) {
    std::vector<Edit> edits;
    std::string list, lines;
    for (RowId row = 0; row < 4; ++row) {
      const std::string record = "{\"k\":" + std::to_string(row) + "}";
      if ((deleted >> row & 1U) != 0) {
        edits.push_back({row});
      } else {
        list += (list.empty() ? "" : ", ") + record;
        lines += record + '\n';
      }
    }
    EXPECT_EQ(edited("a.json", R"([{"k":0}, {"k":1}, {"k":2}, {"k":3}])", edits), '[' + list + ']');
    EXPECT_EQ(edited("a.jsonl", "{\"k\":0}\n{\"k\":1}\n{\"k\":2}\n{\"k\":3}\n", edits), lines);
  }
}

TEST_F(Rewrite, DeletesAndSetsInParquet) {
  write_file(folder / "a.csv", "k,v\n1,a\n2,b\n3,c\n");
  write_table(folder / "a.parquet", *read("a.csv").table, CellStyle::faithful, context);
  const SourceCopy copy = copy_of("a.parquet", read("a.parquet"), {{1}, {2, 0, "7"}, {0, 1}});
  const TablePtr table = read_source(copy.spec, {.all = true}, context).table;
  ASSERT_EQ(table->rows, 2U);
  EXPECT_EQ(table->columns[0]->value(1), Value::integer(7));
  EXPECT_EQ(table->columns[1]->state(0), State::null);
}

TEST_F(Rewrite, SpellsValuesAsTheirColumnDoes) {
  const std::string head = "n;us;named;at\n1.234,5;12/31/2024;3 Jan 24;31.01.2024 07:10\n1.234;01/02/2024;4 Feb 24;";
  EXPECT_EQ(edited("a.csv", head + "\n;;;\n0,5;;;\n",
                   {{1, 3, "2025-03-04 08:00"}, {2, 0, "2.125"}, {2, 1, "2025-03-04"}, {2, 2, "1950-03-04"}}),
            head + "04.03.2025 08:00\n;;;\n2,125;03/04/2025;4 Mar 1950;\n");
  for (const std::string own : {"1.234", "2,125", "1.000,125", "7"}) {
    EXPECT_EQ(edited("b.csv", "n;k\n1.234;a\n0,5;b\n", {{1, 0, own}}), "n;k\n1.234;a\n" + own + ";b\n");
  }
  EXPECT_EQ(edited("c.csv", "n;ok\n1.5;TRUE\n2.5;FALSE\n", {{0, 0, "0,25"}, {1, 1, "true"}}),
            "n;ok\n0.25;TRUE\n2.5;TRUE\n");
}

TEST_F(Rewrite, ChangesTheObjectOfATripleAndItsRepeats) {
  const auto graph = [](const std::string& first, const std::string& second) {
    return "_:a<urn:p>" + first + ".# note\n_:a\t<urn:p>  " + first + " <urn:g> .\n_:a <urn:p> " + second +
           " .\n_:b <urn:p> _:c.\n";
  };
  const std::string old = R"("x \" <y>"@en)";
  EXPECT_EQ(edited("a.nq", graph(old, R"("x \u0022 <y>"@EN)"), {{0, 2, "_:t.b"}, {1, 2, "_:t.b"}}),
            graph("_:b", "_:b"));
  EXPECT_EQ(edited("b.nt", "_:b <urn:p> _:c.d.\n", {{0, 2, "<urn:o>"}}), "_:b <urn:p> <urn:o>.\n");
}

TEST_F(Rewrite, RemovesATripleAndItsRepeats) {
  const std::string bad = "<urn:s> <urn:p> <urn:bad> .", good = "# note\r\n<urn:s> <urn:p> <urn:good> .\r\n";
  EXPECT_EQ(edited("a.nt", bad + "\r\n" + good + bad, {{0}}), good);
  EXPECT_EQ(edited("a.ttl", bad + "\r\n" + good + bad, {{0}}), "<urn:s> <urn:p> <urn:good> .\n");
}

TEST_F(Rewrite, RefusesAFileThatChangedAfterItWasRead) {
  write_file(folder / "a.csv", "k\na\nb\n");
  const Source source = read("a.csv");
  write_file(folder / "a.csv", "k\nb\na\n");
  EXPECT_THROW(copy_of("a.csv", source, {{1, 0, "c"}}), Error);
}

}  // namespace
}  // namespace limno::rewrite
