#include "rules/import/chasebench_text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/diagnostic.h"
#include "base/text.h"

namespace limno::importer::chasebench {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
    advance();
  }

  bool done() const { return token_.empty(); }
  std::size_t line() const { return line_; }
  bool at_quoted() const { return token_.size() > 1 && token_.front() == '"'; }
  bool at(std::string_view sign) const { return token_ == sign; }

  bool accept(std::string_view sign) {
    if (!at(sign)) return false;
    advance();
    return true;
  }

  void expect(std::string_view sign) {
    if (!accept(sign)) expected(fmt::format("'{}'", sign));
  }

  std::string word(std::string_view what) {
    if (!is_word_) expected(what);
    return std::string(advance());
  }

  // Returns the token that it leaves.
  std::string_view advance() {
    static const RE2 next(R"re((\s*)("[^"]*"|->|(-?\d+\.\d+(?:[eE][+-]?\d+)?|(?:-?[\w\x80-\xff])+)|\S|$))re",
                          RE2::Latin1);
    const std::string_view left = token_;
    std::string_view space, word;
    RE2::Consume(&rest_, next, &space, &token_, &word);
    line_ += static_cast<std::size_t>(std::ranges::count(left, '\n') + std::ranges::count(space, '\n'));
    is_word_ = !word.empty();
    return left;
  }

  [[noreturn]] void expected(std::string_view what) const {
    constexpr std::size_t most_shown = 40;
    const std::string found = done() ? "the end of the file" : "'" + printable(token_.substr(0, most_shown)) + "'";
    throw Error({.code = "bad-scenario", .message = fmt::format("expected {}, and found {}", what, found)});
  }

 private:
  std::string_view rest_, token_;
  std::size_t line_ = 1;
  bool is_word_ = false;
};

Kind read_type(Scanner& in) {
  if (in.accept("STRING") || in.accept("SYMBOL")) return Kind::text;
  if (in.accept("INTEGER")) return Kind::integer;
  if (in.accept("DOUBLE")) return Kind::floating;
  in.expected("STRING, SYMBOL, INTEGER or DOUBLE");
}

// The next word, which none of `earlier` has as its name.
std::string read_new_name(Scanner& in, const auto& earlier, std::string_view what) {
  if (std::ranges::any_of(earlier, [&](const auto& one) { return in.at(one.name); })) {
    in.expected(fmt::format("{} that is not yet taken", what));
  }
  return in.word(what);
}

void read_relation(Scanner& in, std::vector<RelationSchema>& relations) {
  RelationSchema relation{.name = read_new_name(in, relations, "a name for a relation")};
  in.expect("{");
  for (bool more = true; more; more = in.accept(",")) {
    std::string name = read_new_name(in, relation.attributes, "a name for a column");
    in.expect(":");
    relation.attributes.push_back({std::move(name), read_type(in)});
  }
  in.expect("}");
  relations.push_back(std::move(relation));
}

Argument read_argument(Scanner& in) {
  if (in.accept("?")) return {.text = in.word("the name of a variable"), .is_variable = true};
  if (!in.at_quoted()) return {.text = in.word("a variable or a constant")};
  const std::string_view quoted = in.advance();
  return {.text = std::string(quoted.substr(1, quoted.size() - 2))};
}

std::vector<Atom> read_atoms(Scanner& in) {
  std::vector<Atom> atoms;
  for (bool more = true; more; more = in.accept(",")) {
    Atom& atom = atoms.emplace_back(Atom{.relation = in.word("the name of a relation")});
    in.expect("(");
    for (bool next = true; next; next = in.accept(",")) atom.arguments.push_back(read_argument(in));
    in.expect(")");
  }
  return atoms;
}

void read_dependency(Scanner& in, Dependency& dependency) {
  dependency.body = read_atoms(in);
  in.expect("->");
  if (in.at("?") || in.at_quoted()) {
    for (bool more = true; more; more = in.accept(",")) {
      Argument left = read_argument(in);
      in.expect("=");
      dependency.equalities.push_back({std::move(left), read_argument(in)});
    }
  } else {
    dependency.head = read_atoms(in);
  }
  if (!in.done()) in.expect(".");
}

}  // namespace

std::vector<RelationSchema> parse_schema(std::string_view text, const std::string& file) {
  Scanner in(text);
  std::vector<RelationSchema> relations;
  try {
    while (!in.done()) read_relation(in, relations);
  } catch (const Error& error) {
    throw Error({.code = "bad-scenario",
                 .message = fmt::format("{}, line {}: {}", file, in.line(), error.what()),
                 .hint = "write each relation as in orders { id : INTEGER, customer : STRING }"});
  }
  return relations;
}

std::vector<Dependency> parse_dependencies(std::string_view text) {
  Scanner in(text);
  std::vector<Dependency> dependencies;
  while (!in.done()) {
    Dependency& dependency = dependencies.emplace_back(Dependency{.line = in.line()});
    try {
      read_dependency(in, dependency);
    } catch (const Error& error) {
      dependency.mistake = error.what();
      while (!in.done() && !in.accept(".")) in.advance();
    }
  }
  return dependencies;
}

}  // namespace limno::importer::chasebench
