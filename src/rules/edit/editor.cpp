#include "rules/edit/editor.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace limno::editing {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

std::size_t line_begin(std::string_view text, std::size_t at) { return text.substr(0, at).rfind('\n') + 1; }
std::size_t line_end(std::string_view text, std::size_t at) {
  return std::min(text.find_first_of("\r\n", at), text.size());
}
std::size_t next_line(std::string_view text, std::size_t at) {
  const std::size_t newline = text.find('\n', at);
  return newline == nowhere ? text.size() : newline + 1;
}
std::string_view rest_of_line(std::string_view text, std::size_t at) {
  return trimmed(text.substr(at, line_end(text, at) - at));
}
bool ends_line(std::string_view text, std::size_t at) {
  const std::string_view rest = rest_of_line(text, at);
  return rest.empty() || rest.starts_with('#');
}

// Where the comment lines that lead up to the line at `begin` start, and not before `floor`.
std::size_t comment_above(std::string_view text, std::size_t begin, std::size_t floor) {
  while (begin > 0) {
    const std::size_t above = line_begin(text, begin - 1);
    if (above < floor || !rest_of_line(text, above).starts_with('#')) break;
    begin = above;
  }
  return begin;
}

std::string_view namespace_of(const Statement& statement) {
  if (statement.is_relation() || statement.kind == "model") return "source";
  return statement.kind == "map" ? std::string_view("rule") : statement.kind;
}

[[noreturn]] void refuse_taken(const Statement& rival) {
  throw Error({.code = "duplicate-name",
               .message = fmt::format("there is a different {} '{}' already", rival.kind, rival.name),
               .hint = "choose another name"});
}

}  // namespace

// A statement that is to go in.
struct Editor::Piece {
  Statement statement;
  std::string form;  // canonical
  std::string text;  // with its comments
};

Editor::Editor(SourceText text)
    : source_(std::move(text)),
      newline_(source_.text.find("\r\n") == nowhere ? "\n" : "\r\n"),
      statements_(outline_of(source_).statements) {}

std::vector<Editor::Piece> Editor::pieces_of(const std::string& text) {
  const Outline outline = outline_of({"the new text", text});
  if (!outline.mistakes.empty()) throw Error(outline.mistakes.front());
  if (outline.statements.empty()) {
    throw Error({.code = "syntax",
                 .message = "the new text has no statement",
                 .hint = "write one, such as `rule has_id: required orders(id)`"});
  }
  std::vector<Piece> pieces;
  std::size_t begin = 0;
  for (const Statement& statement : outline.statements) {
    std::size_t end = statement.where.end;
    if (ends_line(text, end)) end = &statement == &outline.statements.back() ? text.size() : line_end(text, end);
    pieces.push_back({statement, canonical_form(statement.text_in(text)),
                      std::string(trimmed(std::string_view(text).substr(begin, end - begin)))});
    begin = end;
  }
  return pieces;
}

const Statement& Editor::find(std::string_view kind, std::string_view name,
                              const std::optional<std::string>& expected) const {
  const Statement* found = nullptr;
  for (const Statement& statement : statements_) {
    if (statement.kind != kind || statement.name != name) continue;
    if (!expected || statement.text_in(text()) == *expected) return statement;
    found = &statement;
  }
  if (!expected) {
    throw Error({.code = "unknown-statement",
                 .message = fmt::format("{} has no {} '{}'", source_.name, kind, name),
                 .hint = "a statement in an included file is edited there"});
  }
  throw Error({.code = "stale-statement",
               .message = fmt::format("the {} '{}' has been {} since it was read", kind, name,
                                      found != nullptr ? "changed" : "removed"),
               .hint = "look at the rules as they are now, and make the change again"});
}

const Statement* Editor::rival_of(const Statement& statement, const Statement* ignored) const {
  const auto found = std::ranges::find_if(statements_, [&](const Statement& other) {
    return &other != ignored && other.name == statement.name && namespace_of(other) == namespace_of(statement);
  });
  return found == statements_.end() ? nullptr : &*found;
}

void Editor::splice(std::size_t begin, std::size_t end, const std::string& text, std::size_t statements_after) {
  SourceText changed = source_;
  changed.text.replace(begin, end - begin, text);
  std::vector<Statement> statements = outline_of(changed).statements;
  // An unclosed quote elsewhere could swallow what was put in.
  if (statements.size() != statements_after) {
    throw Error({.code = "syntax",
                 .message = fmt::format("a mistake in {} would run this statement into another", source_.name),
                 .hint = "mend that mistake first"});
  }
  source_ = std::move(changed);
  statements_ = std::move(statements);
}

void Editor::add_piece(const Piece& piece) {
  if (const Statement* rival = rival_of(piece.statement)) {
    if (canonical_form(rival->text_in(text())) == piece.form) return;
    refuse_taken(*rival);
  }
  // Declarations join the others of their kind, and a view stays by the rule that follows it.
  const std::string& kind = piece.statement.kind;
  const auto last = std::ranges::find(statements_.rbegin(), statements_.rend(), kind, &Statement::kind);
  const bool is_declaration = kind != "rule" && kind != "view" && kind != "map";
  if (is_declaration && last != statements_.rend() && ends_line(text(), last->where.end)) {
    const std::size_t at = line_end(text(), last->where.end);
    splice(at, at, newline_ + piece.text, statements_.size() + 1);
    return;
  }
  std::string gap = text().empty() || text().ends_with('\n') ? "" : newline_;
  if (!text().empty() && !(text() + gap).ends_with('\n' + newline_)) gap += newline_;
  splice(text().size(), text().size(), gap + piece.text + newline_, statements_.size() + 1);
}

void Editor::add(const std::string& text) {
  for (const Piece& piece : pieces_of(text)) add_piece(piece);
}

void Editor::replace(std::string_view kind, std::string_view name, const std::optional<std::string>& expected,
                     const std::string& text) {
  const Statement& old = find(kind, name, expected);
  const std::vector<Piece> pieces = pieces_of(text);
  const auto heir = std::ranges::max_element(pieces, {}, [&](const Piece& piece) {
    return std::pair(piece.statement.kind == kind, piece.statement.name == name);
  });
  if (const Statement* rival = rival_of(heir->statement, &old); rival != nullptr && rival->name != old.name) {
    refuse_taken(*rival);
  }
  // It may end in a comment, which must not reach over the next statement.
  const std::string ending = ends_line(source_.text, old.where.end) ? "" : newline_;
  splice(old.where.begin, old.where.end, heir->text + ending, statements_.size());
  for (const Piece& piece : pieces) {
    if (&piece != &*heir) add_piece(piece);
  }
}

void Editor::remove(std::string_view kind, std::string_view name, const std::optional<std::string>& expected) {
  const Statement& old = find(kind, name, expected);
  const std::string_view all = text();
  std::size_t begin = old.where.begin, end = old.where.end;
  const std::size_t first_line = line_begin(all, begin);
  if (trimmed(all.substr(first_line, begin - first_line)).empty() && ends_line(all, end)) {
    begin = first_line;
    end = next_line(all, end);
    const std::size_t floor = &old == statements_.data() ? 0 : (&old - 1)->where.end;
    const std::size_t comment = comment_above(all, begin, floor);
    // A comment at the very top, or over several statements, is about more than this one.
    if (comment > 0 && rest_of_line(all, end).empty()) {
      const std::size_t above = line_begin(all, comment - 1);
      if (rest_of_line(all, above).empty()) begin = above;
    }
  }
  splice(begin, end, "", statements_.size() - 1);
}

}  // namespace limno::editing
