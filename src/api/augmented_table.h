#pragma once

#include <set>
#include <string>

#include "lake/evaluate/evaluation.h"
#include "report/augment_report.h"

namespace limno {

// A table that takes more columns, each under a name that no other has.
class GrowingTable {
 public:
  explicit GrowingTable(const Table& base);

  // Gives the name that it got.
  std::string add(const std::string& wanted, ColumnPtr column);

  Table finish() && { return std::move(table_); }

 private:
  Table table_;
  std::set<std::string> taken_;
};

// Every row and column of `base`, then the joined columns that the model uses, under names of their own.
// It also tells the report of the joins, and of what was left out.
Table describe_augmentation(const Table& base, const lake::Task& task, const lake::Augmentation& augmentation,
                            AugmentReport& report);

}  // namespace limno
