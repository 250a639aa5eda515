#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.h"
#include "rules/import/formats.h"
#include "rules/import/shacl/select_constraint.h"
#include "rules/import/shacl/shape_references.h"
#include "rules/import/shacl/targets.h"
#include "rules/syntax.h"
#include "table/term.h"

namespace limno::importer {
namespace shacl {
namespace {

constexpr int max_property_depth = 12;

// A description stands for all of a rule's violations, so it has no values to put in.
std::string without_placeholders(std::string message) {
  RE2::GlobalReplace(&message, R"(\{[$?]this\})", "(the focus node)");
  RE2::GlobalReplace(&message, R"(\{[$?](\w+)\})", R"((the \1))");
  return message;
}
constexpr std::size_t max_visits = 100'000;  // of shapes: a property shape counts for each way to it
constexpr std::size_t max_stem = 80;

std::string snake_case(std::string_view keyword) {
  std::string name;
  for (const char c : keyword) name += c >= 'A' && c <= 'Z' ? "_" + ascii_lower({&c, 1}) : std::string(1, c);
  return name;
}

std::string shortened(std::string name) {
  std::size_t end = std::min(name.size(), max_stem);
  while (is_continuation_byte(name[end])) --end;
  name.resize(end);
  return name;
}

class Translator {
 public:
  Translator(const ShapesGraph& graph, std::string source, RulesWriter& out, const Context& context)
      : graph_(graph), source_(std::move(source)), out_(out), context_(context) {}

  void run() {
    std::set<std::string_view> done;
    for (const Triple& triple : graph_.triples()) {
      context_.check_cancelled();
      check_whole_graph_clause(triple);
      if (declares_target(triple, graph_) && done.insert(triple.subject).second) add_targeted(triple.subject);
    }
    for (const Triple& triple : graph_.triples()) {
      if (is_idle_shape(triple) && done.insert(triple.subject).second) {
        out_.add_comment(fmt::format("{} has no target, so it checks nothing.", spelling_.shown(triple.subject)));
      }
    }
  }

  std::vector<Prefix> prefixes() const { return spelling_.used_prefixes(); }

 private:
  void skip(const Triple& clause, const std::string& reason) {
    if (!skipped_.insert(&clause).second) return;
    const std::string owner = is_iri(clause.subject) ? " of " + spelling_.shown(clause.subject) : "";
    out_.skip(clause.file, fmt::format("line {}", clause.line),
              fmt::format("{}{}: {}", spelling_.shown(clause.predicate), owner, reason));
  }

  void check_whole_graph_clause(const Triple& triple) {
    if (triple.keyword() == "entailment") skip(triple, "nothing is inferred, apart from subclasses");
    const bool is_import = triple.predicate == fmt::format("<{}imports>", owl_namespace);
    if (is_import && graph_.about(triple.object).empty() && triple.object != sh("")) {
      skip(triple, fmt::format("{} is not fetched; import its file along with this one", triple.object));
    }
  }

  bool is_idle_shape(const Triple& triple) const {
    return triple.predicate == rdf_type_term && is_iri(triple.subject) &&
           (triple.object == sh("NodeShape") || triple.object == sh("PropertyShape")) &&
           graph_.pointing_to(triple.subject).empty();
  }

  // ex:PersonShape gives Person; a blank node is named after its target.
  std::string name_of(const std::string& shape) const {
    std::string name = is_iri(shape) ? local_name(shape) : "";
    static const RE2 suffix("(.)[_-]?Shape$");
    RE2::Replace(&name, suffix, "\\1");
    for (const Triple* clause : graph_.about(shape)) {
      if (name.empty() && clause->keyword().starts_with("target") && is_iri(clause->object)) {
        name = local_name(clause->object);
      }
    }
    return name.empty() ? "shape" : name;
  }

  // In English or in no language if there is a choice.
  std::string message_of(const std::string& shape) const {
    std::string chosen;
    for (const std::string& message : graph_.objects(shape, sh("message"))) {
      const Term term = split_term(message);
      if (term.kind != TermKind::literal) continue;
      if (term.language.empty() || term.language == "en" || term.language.starts_with("en-")) {
        return without_placeholders(term.text());
      }
      if (chosen.empty()) chosen = term.text();
    }
    return without_placeholders(std::move(chosen));
  }

  void add_targeted(const std::string& shape) {
    if (is_deactivated(shape, graph_)) return;
    if (const auto foci = targets_of(shape, graph_, spelling_, on_skip_)) add_shape(shape, *foci, name_of(shape), 0);
  }

  void add_shape(const std::string& shape, const Foci& foci, std::string name, int depth) {
    Scope scope{.named_nodes = foci.named_nodes};
    try {
      scope.path = path_of(shape, graph_, spelling_);
    } catch (const Untranslatable& problem) {
      const Triple* path = *std::ranges::find(graph_.about(shape), "path", &Triple::keyword);
      skip(*path, problem.reason + "; none of this shape is enforced");
      return;
    }
    if (!scope.path.label.empty()) name = shortened(name + "_" + scope.path.label);
    const Foci values = values_of(foci, scope.path);
    const std::string pattern = foci.pattern(scope.focus, 0);

    for (const Triple* clause : graph_.about(shape)) {
      context_.check_cancelled();
      try {
        if (clause->keyword() == "property") {
          add_property(*clause, values, name, depth + 1);
        } else if (clause->keyword() == "sparql") {
          if (is_deactivated(clause->object, graph_)) continue;
          add_rule(*clause, name, select_constraint(clause->object, foci, scope.path, graph_, spelling_),
                   values.words + " passes its query");
        } else if (const auto query = constraints_.query(*clause, scope, pattern)) {
          add_rule(*clause, name, query->text, values.words + " " + query->words);
        }
      } catch (const Untranslatable& problem) {
        skip(*clause, problem.reason);
      } catch (const TooLarge& problem) {
        skip(*clause, problem.reason);
      }
    }
  }

  // Its violations are its own, with its own focus, message and severity, and not those of the shape that has it.
  void add_property(const Triple& clause, const Foci& foci, const std::string& name, int depth) {
    check_reference(clause, clause.object, graph_);
    if (is_deactivated(clause.object, graph_)) return;
    if (depth > max_property_depth) refuse(fmt::format("properties are nested more than {} deep", max_property_depth));
    if (++visits_ > max_visits) refuse(fmt::format("there are more than {}", counted(max_visits, "property shape")));
    add_shape(clause.object, foci, name, depth);
  }

  void add_rule(const Triple& clause, const std::string& stem, const std::string& query, const std::string& words) {
    parsed(query, spelling_);
    const std::string view = fmt::format("sparql {} {{\n{}}}", source_, indented(query));
    written_ += view.size();
    if (written_ > syntax::max_file_bytes / 2) {
      throw Error({.code = "limit",
                   .message = fmt::format("{}:{}: the rules for these shapes would take more than {} MB", clause.file,
                                          clause.line, syntax::max_file_bytes >> 21U),
                   .hint = "import fewer shapes at a time"});
    }
    const std::string name = out_.claim_name(stem + "_" + snake_case(clause.keyword()));
    std::string message = clause.keyword() == "sparql" ? message_of(clause.object) : "";
    if (message.empty()) message = message_of(clause.subject);
    const auto has_severity = [&](std::string_view level) {
      return graph_.has(clause.subject, sh("severity"), sh(level));
    };
    out_.add_blank_line();
    out_.add_view(name, view);
    out_.add_rule({.name = name,
                   .body = fmt::format("never {}(t)", name),
                   .description = trimmed(message).empty() ? words : message,
                   .warn = has_severity("Warning") || has_severity("Info")});
  }

  const ShapesGraph& graph_;
  std::string source_;
  RulesWriter& out_;
  const Context& context_;
  Spelling spelling_{graph_.prefixes()};
  Constraints::OnSkip on_skip_ = [this](const Triple& clause, const std::string& reason) { skip(clause, reason); };
  Constraints constraints_{graph_, spelling_, on_skip_};
  std::set<const Triple*> skipped_;
  std::size_t visits_ = 0, written_ = 0;
};

}  // namespace
}  // namespace shacl

bool has_rdf_extension(const std::filesystem::path& file) {
  static const RE2 extension(R"((?i)\.(ttl|n3|nt|nq|trig|rdf|owl)(\.(gz|bz2|zst|xz|lz4))?$)");
  return RE2::PartialMatch(file.filename().string(), extension);
}

bool resembles_rdf(std::string_view text) {
  static const RE2 start(R"(^(\s|#[^\n]*)*((?i:@?prefix\s+[^\s:]*:|@?base)\s*<|<|_:))", RE2::Latin1);
  return RE2::PartialMatch(text, start);
}

void import_shacl(std::span<const std::filesystem::path> files, const std::optional<std::string>& table,
                  RulesWriter& out, const Context& context) {
  const shacl::ShapesGraph graph(files, context);
  const auto is_shacl = [](const shacl::Triple& triple) {
    return !triple.keyword().empty() || split_term(triple.object).body.starts_with(shacl::shacl_namespace);
  };
  if (std::ranges::none_of(graph.triples(), is_shacl)) {
    throw Error(
        {.code = "unknown-format",
         .message = fmt::format("{}: this graph has no SHACL shapes", files.front().string()),
         .hint = fmt::format("shapes use the terms of <{}>; data is given to `limno check`", shacl::shacl_namespace)});
  }
  out.start(files);
  const std::string source = out.claim_name(table.value_or("data"));
  out.add_comment(fmt::format("Name the graph on the command line, as {}=PATH.", source));
  const std::size_t top = out.position();
  shacl::Translator translator(graph, source, out, context);
  translator.run();
  out.insert_prefixes(top, translator.prefixes());
}

}  // namespace limno::importer
