#include <fmt/ranges.h>

#include <algorithm>

#include "exchange/output/column_classes.h"
#include "exchange/output/master.h"

namespace limno::warehouse {
namespace {

// Beyond this a target is joined once only, since the paths through a schema can be exponentially many.
constexpr std::size_t most_repeated_parts = 64;

// Columns of one target that name a row of another.
struct Link {
  ir::TargetId from = 0, to = 0;
  std::vector<ColumnId> from_columns, to_columns;
};

class Links {
 public:
  explicit Links(const ir::Mapping& mapping) : mapping_(mapping), classes_(mapping, ColumnClasses::Through::sources) {
    for (ir::TargetId from = 0; from < mapping.targets.size(); ++from) {
      for (ir::TargetId to = 0; to < mapping.targets.size(); ++to) {
        if (from != to && mapping.targets[to].id) add_references(from, to, {*mapping.targets[to].id});
      }
    }
    // A natural key that is copied beside a surrogate id is no second link.
    const std::vector<Link> by_id = references_;
    for (ir::TargetId from = 0; from < mapping.targets.size(); ++from) {
      for (ir::TargetId to = 0; to < mapping.targets.size(); ++to) {
        const auto joins_both = [&](const Link& link) {
          return std::minmax(link.from, link.to) == std::minmax(from, to);
        };
        if (from != to && std::ranges::none_of(by_id, joins_both)) add_references(from, to, mapping.targets[to].key);
      }
    }
  }

  // To an id or a key.
  const std::vector<Link>& references() const { return references_; }

  // On all the columns that the two have in common, which may be none.
  Link common(ir::TargetId from, ir::TargetId to) const {
    Link link{from, to};
    for (ColumnId column = 0; column < mapping_.targets[to].columns.size(); ++column) {
      const std::vector<ColumnId> alike = like(from, to, column);
      if (alike.empty() || std::ranges::count(link.from_columns, alike.front()) > 0) continue;
      link.from_columns.push_back(alike.front());
      link.to_columns.push_back(column);
    }
    return link;
  }

 private:
  std::vector<ColumnId> like(ir::TargetId from, ir::TargetId to, ColumnId wanted) const {
    std::vector<ColumnId> columns = first_columns(mapping_.targets[from].columns.size());
    std::erase_if(columns, [&](ColumnId column) { return classes_.of(from, column) != classes_.of(to, wanted); });
    return columns;
  }

  // Several columns may refer to one target, as an order's and a delivery's date do. They are taken in their order.
  void add_references(ir::TargetId from, ir::TargetId to, const std::vector<ColumnId>& key) {
    std::vector<ColumnId> used;
    while (!key.empty()) {
      Link link{from, to, {}, key};
      for (const ColumnId wanted : key) {
        const std::vector<ColumnId> alike = like(from, to, wanted);
        const auto free = std::ranges::find_if(alike, [&](ColumnId one) { return std::ranges::count(used, one) == 0; });
        if (free == alike.end()) return;
        used.push_back(link.from_columns.emplace_back(*free));
      }
      references_.push_back(std::move(link));
    }
  }

  const ir::Mapping& mapping_;
  ColumnClasses classes_;
  std::vector<Link> references_;
};

std::vector<std::string> target_names(const ir::Mapping& mapping, const std::vector<ir::TargetId>& targets) {
  std::vector<std::string> names;
  for (const ir::TargetId target : targets) names.push_back(mapping.targets[target].name);
  return names;
}

ir::TargetId named_target(const ir::Mapping& mapping, std::string_view name) {
  const std::vector<std::string> names = target_names(mapping, first_columns(mapping.targets.size()));
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, fold_name(name), fold_name);
  if (found != names.end()) return static_cast<ir::TargetId>(found - names.begin());
  const std::string nearest = suggest_nearest(name, names);
  throw Error({.code = "unknown-target",
               .message = fmt::format("--fact names '{}', and the rules have no such target", name),
               .hint = nearest.empty() ? fmt::format("the targets are {}", fmt::join(names, ", ")) : nearest});
}

bool is_called_fact(std::string_view name) {
  const std::string words = fmt::format("_{}_", fold_name(name));
  return words.starts_with("_fact_") || words.starts_with("_fct_") || words.ends_with("_fact_") ||
         words.ends_with("_facts_");
}

ir::TargetId infer_fact_table(const ir::Mapping& mapping, const std::vector<Link>& references) {
  std::vector<ir::TargetId> called, unreferenced, referring;
  for (ir::TargetId target = 0; target < mapping.targets.size(); ++target) {
    if (is_called_fact(mapping.targets[target].name)) called.push_back(target);
    if (std::ranges::count(references, target, &Link::to) > 0) continue;
    unreferenced.push_back(target);
    if (std::ranges::count(references, target, &Link::from) > 0) referring.push_back(target);
  }
  for (const auto* candidates : {&called, &referring, &unreferenced}) {
    if (candidates->size() == 1) return candidates->front();
  }
  const std::vector<std::string> names = target_names(mapping, referring.empty() ? unreferenced : referring);
  throw Error({.code = "no-fact-table",
               .message = "cannot tell which target is the fact table of the master table: " +
                          (names.empty() ? "each is referred to by another"
                                         : fmt::format("it could be any of {}", fmt::join(names, ", "))),
               .hint = fmt::format("name it, as in --fact {}", names.empty() ? mapping.targets[0].name : names[0])});
}

class Planner {
 public:
  Planner(const Links& links, ir::TargetId fact, std::size_t targets) : links_(links), times_(targets) {
    plan_.parts.push_back({.target = fact});
    times_[fact] = 1;
  }

  // A reference that is followed forward cannot multiply the rows, so those come first.
  MasterPlan run(const ir::Mapping& mapping) && {
    std::size_t next = 0;
    do {
      for (; next < plan_.parts.size(); ++next) join_referred(next);
    } while (join_referring() || join_on_common_columns());
    for (MasterPlan::Part& part : plan_.parts) part.name = name_of(part, mapping);
    for (ir::TargetId target = 0; target < times_.size(); ++target) {
      if (times_[target] == 0) plan_.left_out.push_back(target);
    }
    return std::move(plan_);
  }

 private:
  void join(std::size_t parent, const Link& link) {
    plan_.parts.push_back({link.to, "", parent, link.from_columns, link.to_columns});
    ++times_[link.to];
  }

  bool is_on_path(ir::TargetId target, std::size_t part) const {
    while (part != 0 && plan_.parts[part].target != target) part = plan_.parts[part].parent;
    return plan_.parts[part].target == target;
  }

  void join_referred(std::size_t part) {
    for (const Link& link : links_.references()) {
      if (link.from != plan_.parts[part].target) continue;
      const bool adds_a_role = link.from_columns != plan_.parts[part].columns && !is_on_path(link.to, part) &&
                               plan_.parts.size() < most_repeated_parts;
      if (times_[link.to] == 0 || adds_a_role) join(part, link);
    }
  }

  bool join_referring() {
    for (std::size_t part = 0; part < plan_.parts.size(); ++part) {
      for (const Link& link : links_.references()) {
        if (link.to != plan_.parts[part].target || times_[link.from] > 0) continue;
        join(part, {link.to, link.from, link.to_columns, link.from_columns});
        return true;
      }
    }
    return false;
  }

  bool join_on_common_columns() {
    for (std::size_t part = 0; part < plan_.parts.size(); ++part) {
      for (ir::TargetId target = 0; target < times_.size(); ++target) {
        if (times_[target] > 0) continue;
        const Link link = links_.common(plan_.parts[part].target, target);
        if (link.to_columns.empty()) continue;
        join(part, link);
        return true;
      }
    }
    return false;
  }

  // A target that is there twice is told apart by the column that leads to it.
  std::string name_of(const MasterPlan::Part& part, const ir::Mapping& mapping) const {
    const std::string& name = mapping.targets[part.target].name;
    if (times_[part.target] == 1) return name;
    const MasterPlan::Part& parent = plan_.parts[part.parent];
    const Schema& schema = mapping.program.relations[mapping.targets[parent.target].relation].schema;
    return fmt::format("{}.{}.{}", parent.name, schema[part.parent_columns.front()].name, name);
  }

  const Links& links_;
  std::vector<std::size_t> times_;  // that each target is joined
  MasterPlan plan_;
};

}  // namespace

MasterPlan plan_master(const ir::Mapping& mapping, std::string_view fact) {
  const Links links(mapping);
  const ir::TargetId centre =
      fact.empty() ? infer_fact_table(mapping, links.references()) : named_target(mapping, fact);
  return Planner(links, centre, mapping.targets.size()).run(mapping);
}

}  // namespace limno::warehouse
