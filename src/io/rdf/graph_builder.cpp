#include "io/rdf/graph_builder.h"

#include <algorithm>

#include "base/text.h"
#include "io/location.h"
#include "io/rdf/iri.h"
#include "io/rdf/lexing.h"

namespace limno::rdf {
namespace {

BlockCode code_in(DictionaryBuilder& texts, std::string_view text) {
  return static_cast<BlockCode>(texts.intern(text));
}

// A copy with no room to spare, since blocks are held until the last file is read.
DictionaryPtr take_texts(DictionaryBuilder& texts) {
  Buffer<std::uint64_t> offsets(texts.size() + 1);
  offsets[0] = 0;
  for (std::size_t code = 0; code < texts.size(); ++code) offsets[code + 1] = offsets[code] + texts[code].size();
  auto bytes = Buffer<char>::copy_of({texts[0].data(), offsets.back()});
  texts = {};
  return std::make_shared<const Dictionary>(std::move(bytes), std::move(offsets));
}

}  // namespace

GraphBuilder::GraphBuilder(std::string file, std::string scope)
    : file_{.name = std::move(file), .graph = FileGraph()},
      scope_(std::move(scope)),
      fresh_start_("_:" + scope_ + '-') {}

void GraphBuilder::add(std::string_view subject, std::string_view predicate, std::string_view object,
                       std::uint64_t line, std::string_view graph) {
  // Neighbours mostly share their subject and graph, and comparing is cheaper than looking up.
  const CodedStatement* const last = statements_.empty() ? nullptr : &statements_.back();
  statements_.push_back({
      .subject = last != nullptr && nodes_[last->subject] == subject ? last->subject : code_in(nodes_, subject),
      .predicate = predicate_code(predicate),
      .object = code_in(nodes_, object),
      .graph = last != nullptr && graphs_[last->graph] == graph ? last->graph : code_in(graphs_, graph),
      .line = line,
  });
  if (statements_.size() == block_statements) seal_block();
}

// Predicates mostly come in the same order for each subject.
BlockCode GraphBuilder::predicate_code(std::string_view predicate) {
  const BlockCode last = statements_.empty() ? 0 : statements_.back().predicate;
  if (!statements_.empty() && predicates_[next_predicates_[last]] == predicate) return next_predicates_[last];
  const BlockCode code = code_in(predicates_, predicate);
  next_predicates_.resize(predicates_.size(), code);
  return next_predicates_[last] = code;
}

void GraphBuilder::seal_block() {
  if (statements_.empty()) return;
  file_.graph->blocks.push_back({.nodes = take_texts(nodes_),
                                 .predicates = take_texts(predicates_),
                                 .graphs = take_texts(graphs_),
                                 .statements = Buffer<CodedStatement>::copy_of(statements_)});
  statements_.clear();
  next_predicates_.clear();
}

std::string GraphBuilder::blank(std::string_view label) const {
  std::string term;
  append_blank(term, label);
  return term;
}

void GraphBuilder::append_blank(std::string& out, std::string_view label) const {
  out.append("_:");
  const bool has_scope = is_change_ && label.starts_with(scope_) && label.find_first_of(".-") == scope_.size();
  if (!has_scope) out.append(scope_).append(1, '.');
  out.append(label);
}

void GraphBuilder::read_as_change(std::uint64_t change) {
  is_change_ = true;
  fresh_start_ += 'c' + std::to_string(change) + '_';
}

std::string GraphBuilder::fresh_blank() { return fresh_start_ + std::to_string(++fresh_count_); }

void GraphBuilder::declare_prefix(std::string name, std::string iri) {
  file_.graph->prefixes.push_back({std::move(name), std::move(iri)});
}

void GraphBuilder::add_broken(std::uint64_t line, std::string cause, std::string text) {
  file_.broken.push_back({file_.name, line, std::move(cause), std::move(text)});
}

GraphBuilder GraphBuilder::stretch(std::size_t number) const {
  GraphBuilder stretch(file_.name, scope_);
  stretch.fresh_start_ = fresh_start_ + std::to_string(number) + '_';
  stretch.is_change_ = is_change_;
  return stretch;
}

void GraphBuilder::append(LoadedFile stretch, std::uint64_t lines_before) {
  seal_block();
  for (TripleBlock& block : stretch.graph->blocks) {
    block.lines_before += lines_before;
    file_.graph->blocks.push_back(std::move(block));
  }
  for (BrokenRow& row : stretch.broken) add_broken(row.line + lines_before, std::move(row.cause), std::move(row.text));
}

LoadedFile GraphBuilder::finish() && {
  seal_block();
  return std::move(file_);
}

std::string blank_scope(std::string_view source, std::size_t index, std::size_t count) {
  // Dots and hyphens are kept for what follows the name.
  std::string scope;
  while (!source.empty()) {
    const std::size_t size = blank_label_length(source.substr(0, source.find_first_of(".-")));
    scope += size > 0 ? source.substr(0, size) : "_";
    source.remove_prefix(std::max<std::size_t>(size, 1));
  }
  if (scope.empty()) scope = "_";
  return count > 1 ? scope + '-' + std::to_string(index + 1) : scope;
}

std::string base_iri(const std::string& name, const SourceSpec& spec) {
  if (spec.options.base) return percent_encoded(*spec.options.base);
  if (is_url(name)) return percent_encoded(name);
  std::error_code error;
  const std::string path =
      std::filesystem::absolute(spec.base / (spec.location == "-" ? "." : name), error).lexically_normal();
  return "file://" + percent_encoded(printable(path), "%?#[]");
}

}  // namespace limno::rdf
