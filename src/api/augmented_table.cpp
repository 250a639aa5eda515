#include "api/augmented_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/search_report.h"

namespace limno {
namespace {

void describe_left_out(const lake::Augmentation& augmentation, AugmentReport& report) {
  for (const auto& [origin, why] : augmentation.leaks) {
    const bool counts_rows = !origin.table.empty() && origin.column.empty();
    report.leaks.push_back({.table = origin.table, .column = counts_rows ? "rows" : origin.column, .why = why});
  }
  for (const lake::SetAside& left : augmentation.fitted.set_aside) {
    if (!left.offer || left.column) continue;
    const lake::Candidate& candidate = augmentation.offers[*left.offer].candidate;
    report.set_aside.push_back(
        {.reason = left.reason, .table = candidate.path, .on = joined_columns(candidate.columns), .why = left.why});
  }
}

}  // namespace

GrowingTable::GrowingTable(const Table& base)
    : table_{.name = base.name, .rows = base.rows, .schema = base.schema, .columns = base.columns} {
  for (const Field& field : base.schema) taken_.insert(fold_name(field.name));
}

std::string GrowingTable::add(const std::string& wanted, ColumnPtr column) {
  std::string name = wanted;
  for (int copy = 2; !taken_.insert(fold_name(name)).second; ++copy) name = fmt::format("{}_{}", wanted, copy);
  table_.schema.push_back({.name = name, .type = column->type});
  table_.columns.push_back(std::move(column));
  return name;
}

Table describe_augmentation(const Table& base, const lake::Task& task, const lake::Augmentation& augmentation,
                            AugmentReport& report) {
  const std::vector<lake::Input>& inputs = augmentation.fitted.inputs;
  const std::vector<double> importances = augmentation.fitted.model->importances();
  GrowingTable table(base);
  std::map<std::size_t, std::multimap<double, std::string, std::greater<>>> columns_of_offer;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (const auto offer = inputs[at].offer) {
      const lake::Candidate& candidate = augmentation.offers[*offer].candidate;
      const auto& merged = augmentation.offers[*offer].merged;
      const std::size_t column = inputs[at].column;
      const std::string name =
          lake::name_of({.table = candidate.path, .columns = candidate.columns}, merged->brought[column]);
      columns_of_offer[*offer].emplace(importances[at], table.add(name, merged->columns[column]));
    } else {
      report.base_importance += importances[at];
    }
  }
  for (const auto& [number, columns] : columns_of_offer) {
    const lake::Offer& offer = augmentation.offers[number];
    AugmentReport::Join join{.candidate = offer.candidate, .splits = augmentation.chosen_by[number]};
    for (const RowId row : task.rows) join.matched += offer.merged->matched[row];
    for (const auto& [importance, name] : columns) {
      join.importance += importance;
      join.columns.push_back(name);
    }
    report.joins.push_back(std::move(join));
  }
  std::ranges::stable_sort(report.joins, std::greater(), &AugmentReport::Join::importance);
  describe_left_out(augmentation, report);
  return std::move(table).finish();
}

}  // namespace limno
