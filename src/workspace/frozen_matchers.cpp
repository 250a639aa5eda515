#include "workspace/frozen_matchers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "engine/engine.h"
#include "engine/join/pair_keys.h"
#include "match/similarities.h"
#include "rules/lent_models.h"
#include "workspace/frozen_rules.h"

namespace limno {
namespace {

// Of the relations, and of a record that lists each.
constexpr std::string_view weights_prefix = "words/";
constexpr std::array<ColumnId, 2> both_columns = {0, 1};

Schema counts_schema() {
  return {{.name = "word", .type = {Kind::text}}, {.name = "documents", .type = {Kind::integer}}};
}
IndexSpec word_index() { return index_on_columns(0, counts_schema(), std::span(both_columns).first(1)); }

// By names rather than ids, which an edit of the rules would shift.
std::string name_of(std::span<const ir::MatchCall::Documents> corpus, const ir::Program& program) {
  std::string text;
  for (const auto& [atom, texts] : corpus) {
    const ir::Relation& relation = program.relations[atom.relation];
    for (const ir::ExprPtr& expr : texts) {
      text += ir::fingerprint(*expr, [&](ir::VarId) { return relation.name; });
      ir::walk(*expr, [&](const ir::Expr& node) {
        if (ir::reads_cell(node.op)) text += relation.schema[node.column].name;
      });
    }
    text += ';';
  }
  return std::string(weights_prefix) + digest(text);
}

MatcherPtr stored_tfidf(std::string name, const Store& store) {
  return tfidf_matcher([name = std::move(name), &store](const ColumnPtr& words, const Context& context) {
    const StoredRelation* const counts = store.relation(name);
    if (counts == nullptr) {
      throw Error({.code = "damaged-workspace",
                   .message = "the workspace lacks the weights of a tfidf",
                   .hint = "`limno sync` rebuilds them"});
    }
    const Table found = find_by_keys(*counts, word_index(), {&words, 1}, both_columns, context);
    return WordCounts{found.columns[0], found.columns[1]};
  });
}

class Freezer {
 public:
  Freezer(const ir::Program& program, const syntax::File& file, const Store& store, const Context& context)
      : program_(program), models_(models_in_force(file, context.loans)), store_(store), context_(context) {}

  void freeze(ir::Exprs& exprs) {
    for (ir::ExprPtr& expr : exprs) {
      expr = ir::rewrite(expr, [&](const ir::ExprPtr& node) { return node->match ? frozen(*node) : nullptr; });
    }
  }

  std::vector<WeightSource> weights() && { return std::move(weights_); }

 private:
  ir::ExprPtr frozen(ir::Expr score) {
    freeze(score.args);
    ir::MatchCall call = *score.match;
    if (call.is_model) call.identity += version_of(call.name);
    if (!call.corpus.empty()) {
      WeightSource source{name_of(call.corpus, program_), std::exchange(call.corpus, {})};
      for (ir::MatchCall::Documents& documents : source.corpus) freeze(documents.texts);
      call.matcher = stored_tfidf(source.name, store_);
      if (std::ranges::count(weights_, source.name, &WeightSource::name) == 0) weights_.push_back(std::move(source));
    }
    score.match = std::make_shared<const ir::MatchCall>(std::move(call));
    return ir::make(std::move(score));
  }

  const std::string& version_of(const std::string& name) {
    std::string& version = versions_[name];
    for (const syntax::Model& model : models_) {
      if (version.empty() && model.name.text == name) version = model_version(model.spec, context_);
    }
    return version;
  }

  const ir::Program& program_;
  std::vector<syntax::Model> models_;
  const Store& store_;
  const Context& context_;
  std::vector<WeightSource> weights_;
  std::map<std::string, std::string> versions_;
};

bool is_readable(const StoredRelation* counts, const Context& context) {
  try {
    return counts != nullptr && counts->all(both_columns, context).rows > 0;
  } catch (const Error& error) {
    if (error.diagnostic().code != "damaged-workspace") throw;
    return false;
  }
}

TablePtr count_words_of(const WeightSource& source, Engine& engine, const Context& context) {
  std::vector<Records> corpus;
  for (const auto& [atom, texts] : source.corpus) {
    Records& records = corpus.emplace_back();
    Runtime runtime{context};
    const Tuples rows = Tuples::all_rows(atom.var, engine.table(atom.relation));
    for (const ir::ExprPtr& text : texts) records.columns.push_back(column_of(text, rows, runtime));
  }
  const WordCounts counts = count_words(corpus, context);
  return std::make_shared<const Table>(
      Table{.rows = counts.words->size, .schema = counts_schema(), .columns = {counts.words, counts.documents}});
}

}  // namespace

std::vector<WeightSource> freeze_matchers(ir::Program& program, const syntax::File& file, const Store& store,
                                          const Context& context) {
  Freezer freezer(program, file, store, context);
  for (ir::Relation& relation : program.relations) {
    for (ir::Select& select : relation.selects) {
      for (ir::Exprs* exprs : {&select.from.conditions, &select.group_by, &select.outputs}) freezer.freeze(*exprs);
    }
  }
  for (ir::Rule& rule : program.rules) {
    freezer.freeze(rule.premise.conditions);
    freezer.freeze(rule.consequence);
    for (ir::Rule::Breach& breach : rule.breaches) freezer.freeze(breach.conditions);
    if (rule.dependency) freezer.freeze(rule.dependency->filter);
  }
  return std::move(freezer).weights();
}

void drop_other_weights(std::span<const WeightSource> weights, Store& store) {
  for (const auto& [name, unused] : store.records(std::string(weights_prefix))) {
    if (std::ranges::count(weights, name, &WeightSource::name) > 0) continue;
    store.drop_relation(name);
    store.drop_record(name);
  }
}

void count_new_weights(std::span<const WeightSource> weights, const ir::Program& program,
                       const std::vector<TablePtr>& tables, Store& store, const Context& context) {
  Engine engine(program, tables, context);
  const std::array indexes = {word_index()};
  for (const WeightSource& source : weights) {
    if (is_readable(store.relation(source.name), context)) {
      store.set_indexes(source.name, indexes);
      continue;
    }
    const TablePtr counts = count_words_of(source, engine, context);
    store.put_relation(source.name, counts, static_cast<RowId>(counts->rows), indexes);
    store.put_record(source.name, "");
  }
}

}  // namespace limno
