#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "rules/binder/operand.h"
#include "rules/binder/scope.h"
#include "rules/mapping.h"

namespace limno::binder {

using Position = std::uint32_t;  // of a column, among those of all targets

// The targets of a file while its maps are bound.
class Targets {
 public:
  struct Column {
    ir::TargetId target = 0;
    ColumnId id = 0;
    std::string name;  // "fact.price"
    std::optional<DeclaredType> declared;
    Operand real;  // has no expression where there is no data
    const syntax::ColumnTolerance* tolerance = nullptr;
  };

  // `real` has the sources and the real targets. In `chased`, a copy of it, each target becomes a relation of facts.
  Targets(const syntax::File& file, const Catalog& real, Catalog& chased, std::vector<Diagnostic>& mistakes);

  // Those that can be used.
  std::optional<ir::TargetId> find(const std::string& name) const;
  const ir::Target& operator[](ir::TargetId target) const { return targets_[target]; }
  bool all_usable() const { return all_usable_; }

  const std::vector<Column>& columns() const { return columns_; }
  Position position(ir::TargetId target, ColumnId column) const { return first_[target] + column; }

  // Completes a column that has its type. `compared` says that some map gives it values.
  void finish(Position position, bool open, bool compared);
  std::vector<ir::Target> release() { return std::move(targets_); }

 private:
  bool add(const syntax::Source& source);
  void add_options(const syntax::Source& source, Scope& scope);
  ir::Exprs bind_scope(const syntax::Source& source) const;
  ir::Tolerance bind_tolerance(const Column& column, const Field& field) const;

  const Catalog& real_;
  Catalog& chased_;
  std::vector<Diagnostic>& mistakes_;
  std::vector<ir::Target> targets_;
  std::vector<Position> first_;  // as the targets
  std::vector<Column> columns_;
  bool all_usable_ = true;
};

// Classes of the numbers below `size`. Each class is known by its least member.
class Classes {
 public:
  explicit Classes(std::size_t size) : parents_(size) { std::iota(parents_.begin(), parents_.end(), 0); }

  std::uint32_t of(std::uint32_t member) {
    for (; parents_[member] != member; member = parents_[member]) parents_[member] = parents_[parents_[member]];
    return member;
  }

  void unite(std::uint32_t one, std::uint32_t another) {
    const std::uint32_t a = of(one), b = of(another);
    parents_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<std::uint32_t> parents_;
};

}  // namespace limno::binder
