#pragma once

#include <string>

#include "table/column.h"

namespace limno::blame {

// Spells values from elsewhere so that they keep their meaning in one column.
class Translator {
 public:
  explicit Translator(const Column& column);

  std::string spell(Value value) const;

 private:
  int scale_;
  bool is_local_;
};

}  // namespace limno::blame
