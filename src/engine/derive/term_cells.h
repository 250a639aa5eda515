#pragma once

#include "base/context.h"
#include "table/table.h"

namespace limno {

// A table of terms as rules see it (ir::Cells), with its inferred schema and no lineage.
Table type_terms(const Table& terms, const Context& context);

// Its first columns with the types of `schema`.
Table type_terms_as(const Table& terms, const Schema& schema, const Context& context);

// Each IRI without its brackets, each blank node as it is, and each literal's text, to the letter.
Column term_texts(const Column& terms);

}  // namespace limno
