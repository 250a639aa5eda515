// Matching rules: an optional equality and one similarity imply that two rows are one thing, or equal in a column.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "discover/matching/judge.h"
#include "discover/rule_text.h"

namespace limno::discovery {
namespace matching {
namespace {

constexpr std::size_t most_equalities = 8, most_duplicate_rules = 3, most_column_rules = 2;
constexpr double telling_collision = 0.002, quantity_collision = 0.01;
constexpr std::size_t most_rows_without_equality = 50'000;  // above it, checking such a rule could take long

class Search {
 public:
  Search(const Pairing& pairing, Mining& mining)
      : pairing_(pairing), mining_(mining), likenesses_(likenesses(pairing, mining.models)) {}

  Candidates run() && {
    if (likenesses_.empty()) return {};
    for (std::size_t column = 0; column < pairing_.columns.size(); ++column) {
      const LikeColumns& like = pairing_.columns[column];
      if (like.length > 0 && like.collision <= telling_collision) telling_ |= bit(column);
    }
    form_blocks();
    random_ = pairing_.random_pairs();
    if (!mark_close(random_.pairs, ~redundant_)) return {};
    for (auto& [column, block] : blocks_) try_equality(column, block);
    if (std::max(pairing_.left.source_rows(), pairing_.right.source_rows()) <= most_rows_without_equality) {
      for (const Likeness& likeness : likenesses_) try_alone(likeness);
    }
    return choose();
  }

 private:
  // The pairs that are equal in one column.
  struct Block {
    Pool pool;
    ColumnBits settled = 0;  // the columns in which they are mostly equal, as those of a postcode are in their town
    ColumnBits alike = 0;    // or mostly close
  };

  bool mark_close(std::span<RowPair> pairs, ColumnBits wanted) {
    mining_.context.check_cancelled();
    double bytes = 0;
    for (std::size_t column = 0; column < pairing_.columns.size(); ++column) {
      if ((wanted & bit(column)) != 0) bytes += std::min(pairing_.columns[column].length, 1000.0);
    }
    if (!mining_.budget.spend(static_cast<std::uint64_t>(8 * bytes * static_cast<double>(pairs.size())))) return false;
    pairing_.mark_close(pairs, wanted);
    return true;
  }

  void form_blocks() {
    std::vector<std::size_t> columns(pairing_.columns.size());
    std::iota(columns.begin(), columns.end(), 0);
    std::ranges::stable_sort(columns, {}, [&](std::size_t column) { return pairing_.columns[column].collision; });
    std::size_t tried = 0;
    for (const std::size_t column : columns) {
      if ((redundant_ & bit(column)) != 0 || pairing_.probes_for(pairing_.columns[column].collision) == 0) continue;
      if (++tried > most_equalities || !mining_.budget.spend(10 * pairing_.right.table->rows)) return;
      Block block{.pool = pairing_.equal_pairs(column)};
      const std::vector<RowPair>& pairs = block.pool.pairs;
      if (pairs.size() < fewest_gains) continue;
      std::vector<RowPair> some;
      for (std::size_t i = 0; i < pairs.size(); i += 1 + pairs.size() / 200) some.push_back(pairs[i]);
      mark_close(some, ~ColumnBits{0});
      for (std::size_t other = 0; other < pairing_.columns.size(); ++other) {
        if (Conclusion{.column = other}.rate(pairs) > 0.7) block.settled |= bit(other);
        const auto is_close = [&](const RowPair& pair) { return (pair.close & bit(other)) != 0; };
        if (10 * static_cast<std::size_t>(std::ranges::count_if(some, is_close)) > 7 * some.size())
          block.alike |= bit(other);
      }
      // Groups this large are not duplicates. Their name, town and so on are one piece of evidence, not several.
      if (pairs.size() > 2 * block.pool.probes) redundant_ |= block.settled & ~bit(column);
      blocks_.emplace(column, std::move(block));
    }
  }

  // Variants of one product share a size or a strength, or not, and neither is an error.
  bool is_quantity(std::size_t column) const {
    const LikeColumns& like = pairing_.columns[column];
    const Field& field = pairing_.left.field(like.left);
    const Kind kind = field.mostly.value_or(field.type).kind;
    return pairing_.is_self() && is_number(kind) && (kind != Kind::integer || like.collision > quantity_collision);
  }

  // Within a table, only a column with many values can name an entity.
  std::vector<Conclusion> conclusions(const Likeness& likeness, ColumnBits settled) const {
    const ColumnBits premise = settled | likeness.bits() | redundant_;
    std::vector<Conclusion> all = {{.premise = premise, .telling = telling_}};
    for (std::size_t column = 0; column < pairing_.columns.size(); ++column) {
      if ((premise & bit(column)) != 0 || (pairing_.is_self() && pairing_.columns[column].collision > 0.05)) continue;
      const auto block = blocks_.find(column);
      const bool names_entity = block != blocks_.end() && (block->second.alike & likeness.bits()) != 0;
      if (names_entity || !is_quantity(column)) all.push_back({column, premise, telling_, names_entity});
    }
    return all;
  }

  // `unlike` are pairs that meet the equality, if there is one, but not the similarity.
  void propose(const Likeness& likeness, const Pool& pool, std::span<const double> scores,
               std::span<const RowPair> unlike, std::optional<std::size_t> equality, ColumnBits settled) {
    for (const Conclusion& conclusion : conclusions(likeness, settled)) {
      if (conclusion.column && equality && is_quantity(*equality)) continue;
      const Trial trial{pairing_, likeness, pool, scores, conclusion.rate(unlike), mining_.min_confidence};
      if (auto proposal = judge(trial, conclusion)) {
        proposal->equality = equality;
        proposals_.push_back(std::move(*proposal));
      }
    }
  }

  void try_alone(const Likeness& likeness) {
    auto [pool, scores] = similar_pairs(pairing_, likeness, mining_);
    // Identity is rare, so a pool that is mostly something else is not worth reading.
    if (pool.pairs.size() < fewest_gains || pool.pairs.size() > 15 * pool.probes) return;
    if (!mark_close(pool.pairs, ~(redundant_ | likeness.bits()))) return;
    const std::size_t known = proposals_.size();
    propose(likeness, pool, scores, random_.pairs, std::nullopt, 0);
    // An equality that is too common to start from, such as of a year, may still set the similarity right.
    for (std::size_t column = 0; column < pairing_.columns.size() && proposals_.size() == known; ++column) {
      if (pairing_.probes_for(pairing_.columns[column].collision) != 0 || (redundant_ & bit(column)) != 0) continue;
      std::vector<double> where_equal = scores;
      for (std::size_t i = 0; i < scores.size(); ++i) {
        if ((pool.pairs[i].equal & bit(column)) == 0) where_equal[i] = std::nan("");
      }
      propose(likeness, pool, where_equal, random_.pairs, column, bit(column));
    }
  }

  void try_equality(std::size_t column, Block& block) {
    std::vector<RowPair>& pairs = block.pool.pairs;
    const ColumnBits evidence = ~(block.settled | redundant_);
    // Two records of one thing are equal in something more.
    const auto rest =
        std::ranges::stable_partition(pairs, [&](const RowPair& pair) { return (pair.equal & evidence) != 0; });
    const std::span<RowPair> promising(pairs.begin(), rest.begin());
    if (promising.size() < fewest_gains || !mark_close(promising, evidence)) return;

    for (const Likeness& likeness : likenesses_) {
      const auto is_gain = [&](const RowPair& pair) { return (pair.close & ~pair.equal & likeness.bits()) != 0; };
      if ((likeness.bits() & ~evidence) != 0) continue;
      if (!likeness.is_model && static_cast<std::size_t>(std::ranges::count_if(promising, is_gain)) < fewest_gains)
        continue;
      const std::vector<double> scores = score_pairs(pairing_, likeness, pairs, mining_);
      if (scores.empty()) continue;
      std::vector<RowPair> unlike;
      for (std::size_t i = 0; i < scores.size(); ++i) {
        if (likeness.reaches(scores[i], likeness.bounds.back())) {
          mark_close({&pairs[i], 1}, evidence);
        } else {
          unlike.push_back(pairs[i]);
        }
      }
      propose(likeness, block.pool, scores, unlike, column, block.settled);
    }
  }

  // The share of a proposal's matches that none of these has, among the probes that they all saw.
  double novelty(const Proposal& proposal, std::span<const Proposal* const> chosen) const {
    std::size_t probes = proposal.probes;
    std::set<std::pair<RowId, RowId>> known;
    for (const Proposal* other : chosen) {
      probes = std::min(probes, other->probes);
      known.insert(other->matches.begin(), other->matches.end());
    }
    const std::set<RowId> seen(pairing_.probes.begin(), pairing_.probes.begin() + static_cast<std::ptrdiff_t>(probes));
    double common = 0, fresh = 0;
    for (const auto& match : proposal.matches) {
      if (!seen.contains(match.first)) continue;
      ++common;
      fresh += known.contains(match) ? 0 : 1;
    }
    return common == 0 ? 0 : fresh / common;
  }

  // Greedily, those that find most pairs that the others do not.
  std::vector<const Proposal*> cover(bool on_columns, std::size_t most) const {
    std::vector<const Proposal*> chosen;
    while (chosen.size() < most) {
      const Proposal* best = nullptr;
      double best_gain = 0;
      for (const Proposal& proposal : proposals_) {
        if (proposal.target.has_value() != on_columns) continue;
        const double fresh = novelty(proposal, chosen);
        // Of two columns that follow alike, the one with more values is nearer to naming the thing.
        const double gain =
            fresh * proposal.reach() * (on_columns ? 1 - pairing_.columns[*proposal.target].collision : 1);
        if (fresh >= 0.1 && gain > best_gain) std::tie(best, best_gain) = std::pair(&proposal, gain);
      }
      if (best == nullptr) break;
      chosen.push_back(best);
    }
    return chosen;
  }

  Candidates choose() const {
    Candidates rules;
    bool has_entities = false;
    for (const Proposal* proposal : cover(true, most_column_rules)) {
      // `same` compares the column of this name.
      has_entities = has_entities || (pairing_.is_self() && fold_name(name_of(*proposal->target)) == "id");
      rules.push_back(write(*proposal));
    }
    if (has_entities) return rules;
    for (const Proposal* proposal : cover(false, most_duplicate_rules)) rules.push_back(write(*proposal));
    return rules;
  }

  const std::string& name_of(std::size_t column) const {
    return pairing_.left.field(pairing_.columns[column].left).name;
  }

  Candidate write(const Proposal& proposal) const {
    Candidate rule{.kind = Family::matching, .table = pairing_.left.name, .surprise = proposal.surprise};
    const auto equality = [&](std::size_t column) {
      const LikeColumns& like = pairing_.columns[column];
      rule.columns.push_back(like.left);
      return cell_text("a", *pairing_.left.table, like.left) + " = " +
             cell_text("b", *pairing_.right.table, like.right);
    };
    const Likeness& likeness = *proposal.likeness;
    const std::string alike = likeness.column ? name_of(*likeness.column) : likeness.name;
    rule.body = pairing_.left.name + "(a), " + pairing_.right.name + "(b), ";
    rule.english = pairing_.is_self() ? "Two rows with "
                                      : "Rows of " + pairing_.left.name + " and " + pairing_.right.name + " with ";
    rule.name = (proposal.target      ? "same " + name_of(*proposal.target)
                 : pairing_.is_self() ? "duplicates"
                                      : "matches") +
                (pairing_.is_self() ? "" : " in " + pairing_.right.name) + " by ";
    if (proposal.equality) {
      rule.body += equality(*proposal.equality) + ", ";
      rule.english += "the same " + name_of(*proposal.equality) + " and ";
      rule.name += name_of(*proposal.equality) + " and ";
    }
    if (likeness.column) rule.columns.push_back(pairing_.columns[*likeness.column].left);
    rule.name += alike;
    rule.body += likeness.condition(pairing_, proposal.bound) + " -> " +
                 (proposal.target ? equality(*proposal.target) : "same(a, b)");
    rule.english += likeness.column ? "a similar " + alike : "a match by the model " + alike;
    rule.english += proposal.target ? " have the same " + name_of(*proposal.target) + '.' : " stand for one thing.";
    return rule;
  }

  const Pairing& pairing_;
  Mining& mining_;
  std::vector<Likeness> likenesses_;
  std::map<std::size_t, Block> blocks_;  // by column
  ColumnBits redundant_ = 0, telling_ = 0;
  Pool random_;
  std::vector<Proposal> proposals_;
};

// Tables of one kind of thing share most of the narrower one's column names.
bool are_alike(const Table& a, const Table& b) {
  std::set<std::string> names;
  for (const Field& field : a.schema) names.insert(fold_name(field.name));
  const auto shared =
      std::ranges::count_if(b.schema, [&](const Field& field) { return names.contains(fold_name(field.name)); });
  return shared > 1 && 2 * static_cast<std::size_t>(shared) > std::min(a.schema.size(), b.schema.size());
}

}  // namespace
}  // namespace matching

Candidates mine_matches(std::span<const MinedTable> tables, Mining& mining) {
  Candidates rules;
  const auto search = [&](const MinedTable& left, const MinedTable& right) {
    if (!mining.budget.spend(20 * (left.sample.size() + right.sample.size()) *
                             std::min<std::size_t>(left.sample.columns.size(), 24)))
      return;
    const matching::Pairing pairing(left, right, mining.seed);
    if (pairing.probes.size() < 2 * matching::fewest_gains) return;
    for (Candidate& rule : matching::Search(pairing, mining).run()) rules.push_back(std::move(rule));
  };
  for (const MinedTable& table : tables) search(table, table);
  for (std::size_t left = 0; left < tables.size(); ++left) {
    for (const MinedTable& right : tables.subspan(left + 1)) {
      mining.context.check_cancelled();
      if (matching::are_alike(*tables[left].table, *right.table)) search(tables[left], right);
    }
  }
  return rules;
}

}  // namespace limno::discovery
