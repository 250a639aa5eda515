#include "cluster/detect/count_blocks.h"

#include <algorithm>
#include <map>

#include "cluster/detect/homes.h"
#include "engine/detect.h"
#include "engine/join/grouping.h"
#include "engine/join/pair_keys.h"
#include "engine/row_union.h"
#include "engine/violations.h"
#include "rules/match_call.h"

namespace limno::cluster::detect {
namespace {

Count highest_count(std::span<const RowCounts> counts) {
  Count highest = 0;
  for (const RowCounts& of_atom : counts) {
    of_atom.for_each(0, of_atom.table_rows(), [&](RowId, Count count) { highest = std::max(highest, count); }, highest);
  }
  return highest;
}

// The same wherever the key's values are the same, however they are coded or spelt.
std::size_t home_of_key(const Table& table, std::span<const ColumnId> key, RowId row, std::size_t homes) {
  std::string text;
  for (const ColumnId column : key) {
    Value value = table.columns[column]->value(row);
    if (value.real == 0) value.real = 0;
    text.append(to_text(value)).push_back('\n');
  }
  return std::hash<std::string>()(text) % homes;
}

// Counts one rule on one partition.
class RuleCounter {
 public:
  RuleCounter(const Agenda& agenda, const Assignment& work, const Assignment::Item& item, std::size_t homes,
              std::size_t wanted, Partition& partition, Summary& summary)
      : agenda_(agenda),
        item_(item),
        rule_(agenda.rule(item.rule)),
        generation_(work.generation),
        wanted_(wanted),
        symmetric_(is_symmetric(rule_)),
        partition_(partition),
        blocks_(partition.blocks(item)),
        runtime_(partition.runtime()),
        summary_(summary),
        parcels_(homes) {}

  std::size_t blocks() const { return blocks_.size(); }

  // Returns a parcel for each home.
  std::vector<Parcel> run() && {
    for (const Side side : partition_.sides()) {
      counts_.clear();
      partition_.for_parts(item_, blocks_, side, [&](const Part& part) { count(part, side); });
      for (RowCounts& counts : counts_) counts.finish();
      if (counts_.empty()) continue;
      if (rule_.dependency) {
        send_split_groups();
      } else {
        send_counts(side);
      }
    }
    if (rule_.dependency && generation_ > 0 && summary_.added.violations + summary_.removed.violations > 0) {
      compare_groups();
    }
    send_examples();
    return std::move(parcels_);
  }

 private:
  struct Candidate {
    Example example;
    std::vector<Value> values;
    bool whole = true;
  };

  Totals& totals(Side side) { return side == Side::added ? summary_.added : summary_.removed; }
  const Piece& piece_of(std::size_t atom) const { return partition_.pieces()[rule_.premise.atoms[atom].relation]; }

  void count(const Part& part, Side side) {
    Detection found{.symmetric = symmetric_};
    count_violations(part.rule, part.inputs, found, runtime_);
    if (found.violations == 0) return;
    totals(side) += {.violations = found.violations, .self_pairs = self_pairs(part, found)};
    if (side == Side::added) choose(part, found);
    if (rule_.dependency && generation_ > 0) return;
    if (rule_.dependency && part.whole) {
      add_key_groups(agenda_, piece_of(0), found, wanted_, runtime_, summary_.added, summary_);
    } else if (rule_.premise.atoms.size() > 1) {
      found.row_counts.resize(symmetric_ ? 1 : found.row_counts.size());
      add_counts(std::move(found.row_counts));
    }
  }

  std::uint64_t self_pairs(const Part& part, const Detection& found) {
    const std::vector<ir::Atom>& atoms = rule_.premise.atoms;
    if (atoms.size() != 2 || atoms[0].relation != atoms[1].relation || rule_.dependency) return 0;
    Buffer<RowId> both = found.row_counts[0].rows();
    const Buffer<RowId> second = found.row_counts[1].rows();
    const RowId* next = second.begin();
    const auto is_missing = [&](RowId row) {
      while (next != second.end() && *next < row) ++next;
      return next == second.end() || *next != row;
    };
    both.resize(static_cast<std::size_t>(std::remove_if(both.begin(), both.end(), is_missing) - both.begin()));
    if (both.empty()) return 0;
    const Tuples all = Tuples::all_rows(atoms[0].var, runtime_.tables[atoms[0].relation]);
    return count_self_pairs(part.rule, all.take(share(std::move(both))), runtime_);
  }

  void add_counts(std::vector<RowCounts> more) {
    if (counts_.empty()) return counts_.swap(more);
    for (std::size_t atom = 0; atom < more.size(); ++atom) {
      more[atom].for_each([&](RowId row, Count count) { counts_[atom].add(&row, &count, 1); });
    }
  }

  // A search is worth its cost only in a block that has a better lead than those at hand. With one atom it
  // costs next to nothing, and the first rows win.
  void choose(const Part& part, Detection& found) {
    if (wanted_ == 0) return;
    const bool is_full = part.inputs.size() > 1 && candidates_.size() >= wanted_ && !candidates_.back().example.mirror;
    if (is_full && highest_count(found.row_counts) <= candidates_.back().example.lead_violations) return;
    for (const Tuples& input : part.inputs) found.rows = std::max<std::uint64_t>(found.rows, input.size);
    const std::size_t first = candidates_.size();
    for (Example& example : choose_examples(part.rule, found, wanted_, runtime_)) {
      candidates_.push_back({.example = std::move(example), .whole = part.whole});
    }
    // These only add to the examples, so the rule's result stands without them.
    std::optional<Diagnostic> ignored;
    attempt_rule(ignored, [&] { add_values(std::span(candidates_).subspan(first)); });
    std::ranges::stable_sort(candidates_, [](const Candidate& a, const Candidate& b) {
      return std::tie(a.example.mirror, b.example.lead_violations, a.example.rows) <
             std::tie(b.example.mirror, a.example.lead_violations, b.example.rows);
    });
    candidates_.resize(std::min(candidates_.size(), wanted_));
  }

  void add_values(std::span<Candidate> candidates) {
    Tuples tuples{.size = candidates.size()};
    for (const ir::Atom& atom : rule_.premise.atoms) {
      Buffer<RowId> rows;
      for (const Candidate& candidate : candidates) rows.push_back(candidate.example.rows[tuples.bindings.size()]);
      tuples.bindings.push_back({atom.var, runtime_.tables[atom.relation], share(std::move(rows))});
    }
    for (const ir::ExprPtr& shown : agenda_.shown_values[item_.rule]) {
      const ColumnPtr values = column_of(partition_.as_it_is(item_, shown), tuples, runtime_);
      for (std::size_t i = 0; i < candidates.size(); ++i) candidates[i].values.push_back(values->value(i));
    }
  }

  void send_counts(Side side) {
    RowUnion rows;
    for (std::uint32_t atom = 0; atom < counts_.size(); ++atom) {
      const RowCounts& counts = counts_[atom];
      std::vector<CountList> lists =
          deal_counts(counts, piece_of(atom), {item_.rule, atom, generation_, side}, parcels_.size());
      for (std::size_t home = 0; home < lists.size(); ++home) {
        if (!lists[home].slots.empty()) parcels_[home].counts.push_back(std::move(lists[home]));
      }
      rows.add(rule_.premise.atoms[atom].relation,
               [&counts](std::size_t begin, std::span<std::uint8_t> marks) { counts.mark(begin, marks); });
      if (generation_ == 0) continue;
      Summary more;
      counts.for_each([&](RowId row, Count /*count*/) { more.moved->push_back(piece_of(atom).id(row)); });
      summary_.merge(std::move(more), wanted_);
    }
    if (!item_.merged) summary_.added.rows = rows.count(runtime_);
  }

  void send_split_groups() {
    const Piece& piece = piece_of(0);
    const std::vector<ColumnId>& key = rule_.dependency->key;
    const RowList rows = share(counts_[0].rows());
    ir::Exprs cells;
    for (const ColumnId id : key) cells.push_back(ir::column(0, id, piece.table->schema[id].type));
    const Grouping groups = group_items(cells, Tuples::all_rows(0, piece.table).take(rows), runtime_);
    std::vector<std::size_t> homes;
    for (const RowId item : groups.first_items) {
      homes.push_back(home_of_key(*piece.table, key, (*rows)[item], parcels_.size()));
    }
    std::map<std::size_t, std::pair<std::vector<RowId>, SplitRows>> by_home;
    std::size_t item = 0;
    counts_[0].for_each([&](RowId row, Count count) {
      auto& [places, sent] = by_home[homes[groups.group_of_item[item++]]];
      places.push_back(row);
      sent.ids.push_back(piece.id(row));
      sent.counts.push_back(count);
    });
    for (auto& [home, both] : by_home) {
      auto& [places, sent] = both;
      sent.rule = item_.rule;
      add_shown_rows(agenda_, item_.rule, rule_.premise.atoms[0].relation, piece, std::move(places), sent.rows);
      parcels_[home].groups.push_back(std::move(sent));
    }
  }

  void compare_groups() {
    for (const Side side : partition_.sides()) {
      partition_.for_versions(item_, blocks_, side, [&](const Part& part) {
        Detection found;
        count_violations(part.rule, part.inputs, found, runtime_);
        add_key_groups(agenda_, piece_of(0), found, 0, runtime_, totals(side), summary_);
      });
    }
  }

  void send_examples() {
    const std::vector<ir::Atom>& atoms = rule_.premise.atoms;
    for (auto& [example, values, whole] : candidates_) {
      Sample sample{.breach = example.breach, .lead = example.lead, .values = std::move(values)};
      for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
        sample.ids.push_back(piece_of(atom).id(example.rows[atom]));
        add_sample_rows(agenda_, item_.rule, atoms[atom].relation, piece_of(atom), {example.rows[atom]}, sample.rows);
      }
      // An update does not count all the violations that a row is in.
      if (generation_ > 0 || atoms.size() < 2) {
        summary_.examples.push_back(std::move(sample));
        continue;
      }
      const RowId lead = example.rows[example.lead];
      if (rule_.dependency ? whole : !item_.merged) {
        sample.lead_violations = rule_.dependency ? example.lead_violations : counts_[example.lead].at(lead);
        summary_.examples.push_back(std::move(sample));
        continue;
      }
      const std::size_t home = rule_.dependency
                                   ? home_of_key(*piece_of(0).table, rule_.dependency->key, lead, parcels_.size())
                                   : sample.ids[example.lead] % parcels_.size();
      parcels_[home].examples.emplace_back(item_.rule, std::move(sample));
    }
  }

  const Agenda& agenda_;
  const Assignment::Item& item_;
  const ir::Rule& rule_;
  std::uint32_t generation_;
  std::size_t wanted_;
  bool symmetric_;
  Partition& partition_;
  std::vector<Block> blocks_;
  Runtime& runtime_;
  Summary& summary_;
  std::vector<Parcel> parcels_;
  std::vector<RowCounts> counts_;  // of one side, for the atoms that count; of a dependency, in split groups alone
  std::vector<Candidate> candidates_;
};

template <typename Item>
void move_to_end(std::vector<Item>& from, std::vector<Item>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

}  // namespace

void count_blocks(Task& task, const Agenda& agenda) {
  Assignment work;
  std::size_t stage = 0, homes = 0, wanted = 0;
  task.arguments(work, stage, homes, wanted);
  Partition partition(agenda, work, task);
  Digest digest{.stage = stage, .partition = partition.name()};
  for (const Piece& piece : partition.pieces()) digest.rows += piece.table ? piece.rows() : 0;

  std::map<std::int64_t, Parcel> parcels;
  for (const Assignment::Item& item : work.items) {
    Summary& summary = digest.rules.emplace_back(Summary{.rule = item.rule});
    std::vector<Parcel> own;
    attempt_rule(summary.error, [&] {
      RuleCounter counter(agenda, work, item, homes, wanted, partition, summary);
      digest.blocks += counter.blocks();
      own = std::move(counter).run();
    });
    partition.runtime().matches.clear();
    for (std::size_t home = 0; home < own.size(); ++home) {
      if (own[home].empty()) continue;
      Parcel& parcel = parcels[parcel_key(item.merged ? Delivery::sent : Delivery::kept, homes, home)];
      move_to_end(own[home].counts, parcel.counts);
      move_to_end(own[home].groups, parcel.groups);
      move_to_end(own[home].examples, parcel.examples);
    }
    summary.notes = ir::model_notes(agenda.program, agenda.rule(item.rule));
  }
  task.output.record(digest_key, to_wire(digest));
  for (auto& [key, parcel] : parcels) task.output.record(key, to_wire(std::exchange(parcel, {})));
}

}  // namespace limno::cluster::detect
