#pragma once

#include "rules/parser/cursor.h"
#include "rules/syntax.h"

// Each reads what follows a statement's name. They fill it in as they go, and throw Error at the first mistake that
// they cannot read past.
namespace limno::parser {

void parse_source(Cursor& cursor, syntax::Source& source);
void parse_target(Cursor& cursor, syntax::Source& source);
void parse_options(Cursor& cursor, syntax::Source& source);  // what follows `with`
void parse_model(Cursor& cursor, syntax::Model& model);
void parse_view(Cursor& cursor, syntax::View& view);
void parse_rule(Cursor& cursor, syntax::Rule& rule);
void parse_map(Cursor& cursor, syntax::Map& map);

}  // namespace limno::parser
