#pragma once

#include <span>

#include "exchange/terms.h"

namespace limno::warehouse {

constexpr Type term_type{Kind::integer};

// Terms as integers for the engine, so that unknowns join each other. A null or a spoilt value joins nothing.
ColumnPtr term_column(std::span<const Term> terms);

}  // namespace limno::warehouse
