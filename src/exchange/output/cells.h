#pragma once

#include <span>
#include <string>

#include "exchange/instance.h"
#include "io/output_column.h"

namespace limno::warehouse {

// Calls the unknowns _:n1, _:n2 and so on as they first appear: by target, then row, then column.
class UnknownNames {
 public:
  UnknownNames() = default;
  explicit UnknownNames(const Instance& instance);

  std::uint32_t count() const { return count_; }
  // 0 for one that does not appear.
  std::uint32_t number(Unknown unknown) const { return unknown < numbers_.size() ? numbers_[unknown] : 0; }
  std::string name(Unknown unknown) const;

 private:
  Buffer<std::uint32_t> numbers_;
  std::uint32_t count_ = 0;
};

// Turns terms into what a TableWriter takes. A text that could pass for an unknown gets a backslash before it.
class CellWriter {
 public:
  // With no `names` there must be no unknowns, and texts stay as they are. All must outlive it.
  CellWriter(const Constants& constants, const UnknownNames* names, const Context& context)
      : constants_(constants), names_(names), context_(context) {}

  // For any of these terms: the field's type if all fit it, and otherwise text.
  OutputColumn describe(const Field& field, std::span<const Term> terms) const;
  ColumnPtr cells(std::span<const Term> terms, Type type) const;

 private:
  const Constants& constants_;
  const UnknownNames* names_;
  const Context& context_;
};

}  // namespace limno::warehouse
