#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/context.h"
#include "table/table.h"

namespace limno::discovery {

// A cell of a sample. Values have dense codes from 0, in their own order (text by code point), so codes compare as
// values do. Codes mean nothing outside their column and sample.
using Code = std::int32_t;
constexpr Code null_code = -1;
constexpr Code misfit_code = -2;  // `=` in a rule compares its spelling, which the table still has
constexpr Code aside_code = -3;   // a suspect of the first round: evidence neither for nor against a rule

struct CodedColumn {
  std::vector<Code> codes;            // by place in the sample
  std::vector<std::uint32_t> counts;  // by code
  std::vector<RowId> examples;        // by code: a row of the full table that holds the value
  std::size_t nulls = 0, misfits = 0, set_aside = 0;
  std::size_t commonest = 0;   // the greatest of `counts`
  std::size_t singletons = 0;  // values seen once; over values(), the chance that another row brings a new one
  double collision = 0;        // the chance that two different cells with values are equal

  std::size_t distinct() const { return counts.size(); }
  std::size_t values() const { return codes.size() - nulls - misfits - set_aside; }
};

// Some rows of a table.
struct Sample {
  std::vector<RowId> rows;           // of the full table
  std::vector<CodedColumn> columns;  // as the schema

  std::size_t size() const { return rows.size(); }
};

// By column, rows of the full table in ascending order. It is empty where nothing is set aside.
using AsideCells = std::vector<std::vector<RowId>>;

// `rows` may be in any order, and may be all of the table's.
CodedColumn code_column(const Table& table, ColumnId column, std::span<const RowId> rows, const AsideCells& aside);
Sample code_rows(const Table& table, std::vector<RowId> rows, const AsideCells& aside, const Context& context);

// The same numbers on every platform, which the standard distributions do not promise (SplitMix64).
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }
  // `bound` is from 1 to 2^32.
  std::uint32_t below(std::uint64_t bound) { return static_cast<std::uint32_t>(((next() >> 32U) * bound) >> 32U); }

 private:
  std::uint64_t state_;
};

// `wanted` different rows below `rows`, or all if there are fewer, in random order.
std::vector<RowId> draw_rows(std::size_t rows, std::size_t wanted, Random& random);

}  // namespace limno::discovery
