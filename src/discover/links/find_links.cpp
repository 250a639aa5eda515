#include <algorithm>
#include <map>
#include <tuple>

#include "discover/links/link.h"

namespace limno::discovery::links {
namespace {

// A column asks the index about a few of its values, and only the key columns that have most of them are tried. So the
// work grows with the number of columns, not with the number of their pairs.
constexpr std::size_t probes = 24, most_holders = 12;

// One column of a key.
struct Part {
  std::uint32_t key, place;
  auto operator<=>(const Part&) const = default;
};

class PartIndex {
 public:
  explicit PartIndex(std::span<const ParentKey> keys) {
    for (std::uint32_t key = 0; key < keys.size(); ++key) {
      const auto& [table, columns, rows] = keys[key];
      if (columns.size() == 1) {
        rows.for_each([&](Print print) { entries_.push_back({print, {key, 0}}); });
        continue;
      }
      for (std::uint32_t place = 0; place < columns.size(); ++place) {
        const RowsByPrint values(*table->table, std::span(columns).subspan(place, 1));
        values.for_each([&](Print print) { entries_.push_back({print, {key, place}}); });
      }
    }
    std::ranges::sort(entries_, {}, &Entry::print);
  }

  // The parts that have two thirds of the values probed, each with how many it has.
  std::map<Part, std::size_t> holders(const MinedTable& table, ColumnId column) const {
    const CodedColumn& coded = table.sample.columns[column];
    std::vector<RowId> filled;
    for (std::size_t place = 0; place < coded.codes.size(); ++place) {
      if (coded.codes[place] >= 0) filled.push_back(table.sample.rows[place]);
    }
    std::map<Part, std::size_t> hits;
    const std::size_t asked = std::min(probes, filled.size());
    for (std::size_t probe = 0; probe < asked; ++probe) {
      const Print print = print_of(*table.table->columns[column], filled[probe * filled.size() / asked]);
      for (const Entry& entry : std::ranges::equal_range(entries_, print, {}, &Entry::print)) ++hits[entry.part];
    }
    std::erase_if(hits, [&](const auto& hit) { return 3 * hit.second < 2 * asked; });
    return hits;
  }

 private:
  struct Entry {
    Print print;
    Part part;
  };
  std::vector<Entry> entries_;
};

struct Match {
  Part part;
  ColumnId column;
  Likeness names;
  std::size_t hits;
};

struct KeyNames {
  Words table;
  std::vector<Words> columns;
};

// Of two parents that fit, the better is the one that the names point at, then the one that lacks fewer values. Then it
// is the one that is about the key, which it puts first.
auto merit(const Link& link) {
  const ParentKey& key = *link.key;
  return std::tuple(link.names == Likeness::names_table, link.contained >= 0.995, link.names, link.contained,
                    -static_cast<int>(key.columns.back()), link.coverage, key.table->table->schema.size());
}

// As a code and a name do. One link is then enough, and the other becomes an equality across it.
bool lead_to_same_rows(const Link& a, const Link& b) {
  if (a.key->table != b.key->table) return false;
  const std::vector<RowId>& rows = a.child->sample.rows;
  std::size_t same = 0, all = 0;
  for (std::size_t place = 0; place < rows.size(); place += rows.size() / 200 + 1) {
    const RowId parent = b.key->rows.find(print_of(*b.child->table, b.columns, rows[place]));
    if (parent == no_row) continue;
    ++all;
    same += parent == a.key->rows.find(print_of(*a.child->table, a.columns, rows[place])) ? 1 : 0;
  }
  return all > 0 && 20 * same >= 19 * all;
}

// As teamIDloser does. That shows a reference even where the columns are a key of the child too.
bool names_a_role(const Link& link) {
  for (std::size_t at = 0; at < link.columns.size() && link.names != Likeness::none; ++at) {
    const Words name = split_name(link.child->field(link.columns[at]).name);
    if (name.size() > split_name(link.key->table->field(link.key->columns[at]).name).size()) return true;
  }
  return false;
}

class LinkSearch {
 public:
  LinkSearch(std::span<const ParentKey> keys, Mining& mining, double tries)
      : keys_(keys), index_(keys), mining_(mining), tries_(tries) {
    for (const ParentKey& key : keys) {
      KeyNames& names = names_.emplace_back(KeyNames{.table = split_name(key.table->name)});
      for (const ColumnId column : key.columns) names.columns.push_back(split_name(key.table->field(column).name));
    }
  }

  void add_links_of(const MinedTable& child, std::vector<Link>& links) {
    std::map<std::uint32_t, std::vector<Match>> by_key;
    for (ColumnId column = 0; column < child.sample.columns.size(); ++column) {
      if (!can_be_key(child.field(column).type.kind) || child.sample.columns[column].distinct() < 2) continue;
      if (!mining_.budget.spend(child.sample.size() + probes * steps_per_print)) return;
      for (const Match& match : matches_of(child, column)) by_key[match.part.key].push_back(match);
    }
    best_.clear();
    for (const auto& [key, matches] : by_key) {
      extend({.child = &child, .key = &keys_[key], .names = Likeness::names_table}, matches);
    }
    std::vector<Link> ranked;
    for (auto& [columns, link] : best_) ranked.push_back(std::move(link));
    std::ranges::stable_sort(ranked, std::greater(), merit);
    const std::size_t first = links.size();
    for (Link& link : ranked) {
      const auto repeats = [&](const Link& kept) { return lead_to_same_rows(kept, link); };
      if (std::ranges::none_of(std::span(links).subspan(first), repeats)) links.push_back(std::move(link));
    }
  }

 private:
  std::vector<Match> matches_of(const MinedTable& child, ColumnId column) const {
    const Words name = split_name(child.field(column).name);
    std::vector<Match> simple, composite;
    for (const auto& [part, hits] : index_.holders(child, column)) {
      const ParentKey& key = keys_[part.key];
      const ColumnId parent = key.columns[part.place];
      if (key.table == &child && (parent == column || key.columns.size() > 1)) continue;
      if (!can_be_equal(child.field(column), key.table->field(parent))) continue;
      const Likeness names = likeness(name, names_[part.key].table, names_[part.key].columns[part.place]);
      if (key.columns.size() == 1) {
        simple.push_back({part, column, names, hits});
      } else if (names != Likeness::none || child.field(column).type.kind != Kind::integer) {
        composite.push_back({part, column, names, hits});
      }
    }
    std::ranges::stable_sort(simple, std::greater(), [](const Match& one) { return std::pair(one.names, one.hits); });
    if (simple.size() > most_holders) simple.resize(most_holders);
    simple.insert(simple.end(), composite.begin(), composite.end());
    return simple;
  }

  // Gives each remaining column of the key one of the child's, in every way.
  void extend(const Link& link, std::span<const Match> matches) {
    if (link.columns.size() == link.key->columns.size()) {
      consider(link);
      return;
    }
    for (const Match& match : matches) {
      if (match.part.place != link.columns.size() || std::ranges::count(link.columns, match.column) > 0) continue;
      if (mining_.budget.timed_out() || !mining_.budget.spend(steps_per_print)) return;
      Link longer = link;
      longer.columns.push_back(match.column);
      longer.names = std::min(link.names, match.names);
      extend(longer, matches);
    }
  }

  // Tables with one key of several columns are series side by side, and neither is the other's parent.
  bool is_own_key(const MinedTable& child, const std::vector<ColumnId>& sorted) const {
    return std::ranges::any_of(
        keys_, [&](const ParentKey& key) { return key.table == &child && std::ranges::includes(sorted, key.columns); });
  }

  void consider(Link link) {
    mining_.context.check_cancelled();
    std::vector<ColumnId> sorted = link.columns;
    std::ranges::sort(sorted);
    if (sorted.size() > 1 && !names_a_role(link) && is_own_key(*link.child, sorted)) return;
    const auto rival = best_.find(sorted);
    if (rival != best_.end() && rival->second.names == Likeness::names_table && link.names != Likeness::names_table)
      return;
    // Most tries end after a few rows, and are charged as such.
    if (!mining_.budget.spend(link.child->sample.size() * link.columns.size())) return;
    if (!weigh(link, mining_.min_confidence, tries_)) return;
    if (rival == best_.end() || merit(link) > merit(rival->second)) best_[sorted] = std::move(link);
  }

  std::span<const ParentKey> keys_;
  PartIndex index_;
  Mining& mining_;
  double tries_;
  std::vector<KeyNames> names_;
  std::map<std::vector<ColumnId>, Link> best_;
};

// Two keys with the same values refer to each other. The link to the table with more to say stays.
void drop_mirrors(std::vector<Link>& links) {
  const auto standing = [](const Link& link) {
    const Table& parent = *link.key->table->table;
    return std::tuple(link.names, link.contained, parent.schema.size(), link.key->table, link.key->columns);
  };
  std::map<std::pair<const MinedTable*, std::vector<ColumnId>>, const Link*> by_child;
  for (const Link& link : links) by_child[{link.child, link.columns}] = &link;
  std::vector<Link> kept;
  for (const Link& link : links) {
    const auto onward = by_child.find({link.key->table, link.key->columns});
    const bool mirrored = onward != by_child.end() && onward->second->key->table == link.child &&
                          onward->second->key->columns == link.columns;
    if (!mirrored || standing(link) > standing(*onward->second)) kept.push_back(link);
  }
  links = std::move(kept);
}

}  // namespace

bool can_be_equal(const Field& a, const Field& b) {
  if (a.ambiguous_dates || b.ambiguous_dates || a.untyped || b.untyped) return false;
  const auto is_written_as = [](const Field& number, const Field& text) {
    return number.type.kind == Kind::integer && number.typing == Typing::inferred && text.type.kind == Kind::text;
  };
  return a.type.kind == b.type.kind || is_written_as(a, b) || is_written_as(b, a);
}

std::vector<Link> find_links(std::span<const MinedTable> tables, std::span<const ParentKey> keys, Mining& mining) {
  double columns = 0;
  for (const MinedTable& table : tables) columns += static_cast<double>(table.sample.columns.size());
  LinkSearch search(keys, mining, columns * static_cast<double>(keys.size()));
  std::vector<Link> links;
  for (const MinedTable& table : tables) search.add_links_of(table, links);
  drop_mirrors(links);
  return links;
}

}  // namespace limno::discovery::links
