#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "exchange/output/cells.h"

// The valid master table: the core in one table, by left joins outward from the fact table.
namespace limno::warehouse {

struct MasterPlan {
  struct Part {
    ir::TargetId target = 0;
    std::string name;        // what its columns' names start with
    std::size_t parent = 0;  // the earlier part that it is joined to
    std::vector<ColumnId> parent_columns, columns;
  };
  std::vector<Part> parts;             // the first is the fact table
  std::vector<ir::TargetId> left_out;  // no map links them to it
};

// The joins come from the maps alone. Throws Error if `fact` is no target, or is empty and none can be inferred.
MasterPlan plan_master(const ir::Mapping& mapping, std::string_view fact);

// In the format of the path's extension. Returns the number of rows.
std::uint64_t write_master(const std::filesystem::path& path, const MasterPlan& plan, const Instance& core,
                           const ir::Mapping& mapping, const CellWriter& writer, const Context& context);

}  // namespace limno::warehouse
