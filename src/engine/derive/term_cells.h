#pragma once

#include "base/context.h"
#include "rules/derivation.h"
#include "table/table.h"

namespace limno {

// A table of terms as rules see it (ir::Cells), with its inferred schema and no lineage.
Table type_terms(const Table& terms, const Context& context);

// What else type_terms worked out when it made `typed`.
std::vector<ir::Cells::Notation> notations_of(const Table& terms, const Table& typed, const Context& context);

// The first columns of `terms`, read as others were before.
Table type_terms_as(const Table& terms, const Schema& schema, std::span<const ir::Cells::Notation> notations,
                    const Context& context);

// Widens what type_terms_as takes, so that `terms` fit: a number or a time gains digits after the point, and a column
// that had no value takes the type of its first ones. True if anything is different.
bool widen_for_terms(const Table& terms, Schema& schema, std::span<ir::Cells::Notation> notations,
                     const Context& context);

// Each IRI without its brackets, each blank node as it is, and each literal's text, to the letter.
Column term_texts(const Column& terms);

}  // namespace limno
