#pragma once

#include "lake/evaluate/evaluation.h"
#include "report/augment_report.h"

namespace limno {

// Every row and column of `base`, then the joined columns that the model uses, under names of their own.
// It also tells the report of the joins, and of what was left out.
Table describe_augmentation(const Table& base, const lake::Task& task, const lake::Augmentation& augmentation,
                            AugmentReport& report);

}  // namespace limno
