#pragma once

#include <span>
#include <vector>

#include "discover/links/names.h"
#include "discover/links/prints.h"
#include "discover/miner.h"

namespace limno::discovery::links {

// Columns that tell nearly all rows of a table apart.
struct ParentKey {
  const MinedTable* table;
  std::vector<ColumnId> columns;
  RowsByPrint rows;

  // How many values it has in the whole source.
  double values() const {
    return static_cast<double>(rows.distinct()) *
           (static_cast<double>(table->source_rows()) / static_cast<double>(table->table->rows));
  }
};

// A foreign key.
struct Link {
  const MinedTable* child = nullptr;
  std::vector<ColumnId> columns;  // as those of the key
  const ParentKey* key = nullptr;

  Likeness names = Likeness::none;  // of the least alike pair of columns
  double contained = 0;             // the share of the child's rows that have a parent
  double coverage = 0;              // the share of the parents that have a child in the sample
  double surprise = 0;
};

constexpr bool can_be_key(Kind kind) { return kind == Kind::text || kind == Kind::integer || kind == Kind::date; }

// Whether `=` takes these two.
bool can_be_equal(const Field& a, const Field& b);

std::vector<ParentKey> find_parent_keys(std::span<const MinedTable> tables, Mining& mining);

// Each set of a child's columns has one link at most, to the best parent.
std::vector<Link> find_links(std::span<const MinedTable> tables, std::span<const ParentKey> keys, Mining& mining);

// All that `weigh` may look up in a key of one column, for a link from this one.
std::vector<Print> prints_sought(const MinedTable& child, ColumnId column);

// Fills in the evidence of a link whose names are judged. False if the values lack a parent, or may have one by chance.
bool weigh(Link& link, double min_confidence, double tries);

}  // namespace limno::discovery::links
