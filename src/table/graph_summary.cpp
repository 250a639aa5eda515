#include "table/graph_summary.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <unordered_map>

#include "table/graph.h"
#include "table/term.h"

namespace limno {
namespace {

using Code = std::uint32_t;

// A list of items for each key.
template <typename Item>
class Lists {
 public:
  Lists() = default;
  // `each(add)` calls add(key, item) for all items, and does the same when it is called again.
  template <typename Each>
  Lists(std::size_t keys, Each each) : starts_(Buffer<std::uint32_t>::zeroed(keys + 2)) {
    each([&](Code key, Item) { ++starts_[key + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    items_ = Buffer<Item>(starts_.back());
    each([&](Code key, Item item) { items_[starts_[key + 1]++] = item; });
  }

  std::span<Item> operator[](std::size_t key) { return {items_.data() + starts_[key], size_of(key)}; }
  std::span<const Item> operator[](std::size_t key) const { return {items_.data() + starts_[key], size_of(key)}; }

 private:
  std::size_t size_of(std::size_t key) const { return starts_[key + 1] - starts_[key]; }

  Buffer<std::uint32_t> starts_;
  Buffer<Item> items_;
};

// Calls use(value, length) for each run of equal values.
template <typename Use>
void for_each_run(std::span<const Code> values, Use use) {
  for (std::size_t begin = 0, end = 0; begin < values.size(); begin = end) {
    while (end < values.size() && values[end] == values[begin]) ++end;
    use(values[begin], end - begin);
  }
}

bool comes_first(const NamedCount& a, const NamedCount& b) {
  return a.count != b.count ? a.count > b.count : a.name < b.name;
}

std::vector<NamedCount> ranked(const std::map<std::string_view, std::uint64_t>& counts,
                               std::string (*spell)(std::string_view)) {
  std::vector<NamedCount> list;
  for (const auto& [name, count] : counts) list.push_back({spell(name), count});
  std::ranges::sort(list, comes_first);
  return list;
}

// The codes whose count is above 0, in the order of `comes_first`.
std::vector<Code> ranked_codes(std::span<const Code> counts, const Dictionary& names) {
  std::vector<Code> codes;
  for (Code code = 0; code < counts.size(); ++code) {
    if (counts[code] > 0) codes.push_back(code);
  }
  std::ranges::sort(
      codes, [&](Code a, Code b) { return counts[a] != counts[b] ? counts[a] > counts[b] : names[a] < names[b]; });
  return codes;
}

Code code_at(const Column& column, std::size_t row) { return static_cast<Code>(column.ints[row]); }

class Summariser {
 public:
  Summariser(const Table& graph, const Context& context, const SummaryLimits& limits)
      : graph_(graph), context_(context), limits_(limits), nodes_(*graph.columns[subject_column]->dictionary) {}

  GraphSummary run() && {
    count_graphs();
    gather_triples();
    rank_properties();
    gather_classes();
    describe_objects();
    describe_subjects();
    describe_classes();
    return std::move(summary_);
  }

 private:
  struct Triple {
    Code subject, property, object;
  };

  template <typename Use>
  void for_each_triple(Use use) const {
    for (std::size_t i = 0; i < triples_.size(); ++i) {
      if (i % morsel_rows == 0) context_.check_cancelled();
      use(triples_[i]);
    }
  }

  void count_graphs() {
    if (!graph_.graph->has_named_graphs) return;
    const Column& names = *graph_.columns[graph_column];
    auto counts = Buffer<Code>::zeroed(names.dictionary->size());
    for (std::size_t row = 0; row < graph_.rows; ++row) {
      if (names.state(row) == State::value) ++counts[code_at(names, row)];
    }
    for (const Code code : ranked_codes(counts, *names.dictionary)) {
      summary_.graphs.push_back({std::string((*names.dictionary)[code]), counts[code]});
    }
  }

  // Sorts them, and drops those that another graph repeats.
  void gather_triples() {
    const Column &subjects = *graph_.columns[subject_column], &predicates = *graph_.columns[predicate_column],
                 &objects = *graph_.columns[object_column];
    Lists<std::uint64_t> edges(nodes_.size(), [&](auto add) {
      for (std::size_t row = 0; row < graph_.rows; ++row) {
        if (row % morsel_rows == 0) context_.check_cancelled();
        add(code_at(subjects, row), std::uint64_t{code_at(predicates, row)} << 32U | code_at(objects, row));
      }
    });
    parallel_ranges(context_, nodes_.size(), [&](std::size_t begin, std::size_t end, unsigned) {
      for (std::size_t node = begin; node < end; ++node) std::ranges::sort(edges[node]);
    });
    triples_.reserve(graph_.rows);
    for (Code node = 0; node < nodes_.size(); ++node) {
      const auto own = edges[node];
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (i > 0 && own[i] == own[i - 1]) continue;
        triples_.push_back({node, static_cast<Code>(own[i] >> 32U), static_cast<Code>(own[i])});
      }
    }
    summary_.triples = triples_.size();
  }

  // From here on a triple's property is its place in the summary.
  void rank_properties() {
    const Dictionary& names = *graph_.columns[predicate_column]->dictionary;
    auto counts = Buffer<Code>::zeroed(names.size());
    for_each_triple([&](const Triple& triple) { ++counts[triple.property]; });
    Buffer<Code> places(names.size());
    for (const Code code : ranked_codes(counts, names)) {
      places[code] = summary_.properties.size();
      if (names[code] == rdf_type_term) type_ = places[code];
      summary_.properties.push_back({.name = std::string(names[code]), .triples = counts[code]});
    }
    for (Triple& triple : triples_) triple.property = places[triple.property];
  }

  void gather_classes() {
    auto counts = Buffer<Code>::zeroed(nodes_.size());
    typed_.resize(nodes_.size());
    for_each_triple([&](const Triple& triple) {
      if (triple.property != type_) return;
      ++counts[triple.object];
      typed_[triple.subject] = true;
    });
    const std::vector<Code> codes = ranked_codes(counts, nodes_);
    Buffer<Code>& places = counts;
    for (const Code code : codes) {
      summary_.classes.push_back({std::string(nodes_[code]), counts[code]});
      places[code] = summary_.classes.size() - 1;
    }
    detailed_ = std::min(codes.size(), limits_.detailed_classes);
    classes_of_ = Lists<Code>(nodes_.size(), [&](auto add) {
      for_each_triple([&](const Triple& triple) {
        if (triple.property == type_ && places[triple.object] < detailed_) add(triple.subject, places[triple.object]);
      });
    });
  }

  void describe_objects() {
    Lists<Code> objects(summary_.properties.size(), [&](auto add) {
      for_each_triple([&](const Triple& triple) { add(triple.property, triple.object); });
    });
    parallel_for(context_, summary_.properties.size(), [&](std::size_t property, unsigned) {
      const std::span<Code> own = objects[property];
      hwy::VQSort(own.data(), own.size(), hwy::SortAscending());
      describe_objects(own, summary_.properties[property]);
    });
  }

  void describe_objects(std::span<const Code> objects, PropertySummary& property) const {
    static const std::string plain = std::string(xsd_namespace) + "string";
    static const std::string tagged = std::string(rdf_namespace) + "langString";
    std::map<std::string_view, std::uint64_t> datatypes, languages;
    std::unordered_map<Code, std::uint64_t> classes;
    for_each_run(objects, [&](Code object, std::size_t triples) {
      if (property.objects.nodes % morsel_rows == 0) context_.check_cancelled();
      property.objects.add(triples);
      const Term term = split_term(nodes_[object]);
      if (term.kind != TermKind::literal) {
        (term.kind == TermKind::iri ? property.iris : property.blanks) += triples;
        if (!typed_[object]) property.untyped += triples;
        for (const Code place : classes_of_[object]) classes[place] += triples;
        return;
      }
      property.literals += triples;
      if (!term.language.empty()) languages[term.language] += triples;
      const std::string_view implied = term.language.empty() ? plain : tagged;
      datatypes[term.datatype.empty() ? implied : term.datatype] += triples;
    });
    property.datatypes = ranked(datatypes, iri_term);
    property.languages = ranked(languages, [](std::string_view tag) { return std::string(tag); });
    std::vector<NamedCount> all;
    for (const auto& [place, count] : classes) all.push_back({summary_.classes[place].name, count});
    property.object_classes.resize(std::min(all.size(), limits_.object_classes));
    std::ranges::partial_sort_copy(all, property.object_classes, comes_first);
  }

  // Calls use(property, values) for the subject whose triples start at `begin`, and gives where they end.
  template <typename Use>
  std::size_t for_each_property(std::size_t begin, Use use) const {
    const Code subject = triples_[begin].subject;
    const auto within = [&](std::size_t i) { return i < triples_.size() && triples_[i].subject == subject; };
    for (std::size_t end = begin; within(begin); begin = end) {
      while (within(end) && triples_[end].property == triples_[begin].property) ++end;
      use(triples_[begin].property, end - begin);
    }
    return begin;
  }

  void describe_subjects() {
    DictionaryBuilder sets;  // each is the bytes of its properties
    Buffer<Code> counts, own;
    for (std::size_t begin = 0; begin < triples_.size();) {
      if (summary_.subjects++ % morsel_rows == 0) context_.check_cancelled();
      summary_.untyped_subjects += !typed_[triples_[begin].subject];
      subject_starts_.push_back(begin);
      own.clear();
      begin = for_each_property(begin, [&](Code property, std::size_t values) {
        summary_.properties[property].subjects.add(values);
        own.push_back(property);
      });
      std::ranges::sort(own);
      const Code set = sets.intern({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(Code)});
      if (set == counts.size()) counts.push_back(0);
      ++counts[set];
    }
    describe_sets(*std::move(sets).finish(), counts);
  }

  void describe_sets(const Dictionary& sets, std::span<const Code> counts) {
    summary_.property_set_count = sets.size();
    const std::size_t paired = std::min(limits_.paired_properties, summary_.properties.size());
    std::vector<std::uint64_t> both(paired * paired);
    std::vector<Code> own;
    for (const Code set : ranked_codes(counts, sets)) {
      context_.check_cancelled();
      own.resize(sets[set].size() / sizeof(Code));
      std::memcpy(own.data(), sets[set].data(), sets[set].size());
      if (summary_.property_sets.size() < limits_.property_sets) summary_.property_sets.push_back({own, counts[set]});
      for (std::size_t j = 0; j < own.size() && own[j] < paired; ++j) {
        for (std::size_t i = 0; i < j; ++i) both[own[i] * paired + own[j]] += counts[set];
      }
    }
    for (std::size_t cell = 0; cell < both.size(); ++cell) {
      if (both[cell] == 0) continue;
      summary_.pairs.push_back({static_cast<Code>(cell / paired), static_cast<Code>(cell % paired), both[cell]});
    }
    std::ranges::stable_sort(summary_.pairs, std::ranges::greater(), &PropertyPair::subjects);
  }

  void describe_classes() {
    const Lists<Code> instances(detailed_, [&](auto add) {
      for (const Code start : subject_starts_) {
        for (const Code place : classes_of_[triples_[start].subject]) add(place, start);
      }
    });
    parallel_for(context_, detailed_, [&](std::size_t place, unsigned) {
      std::unordered_map<Code, Multiplicity> uses;
      for (const Code start : instances[place]) {
        context_.check_cancelled();
        for_each_property(start, [&](Code property, std::size_t values) { uses[property].add(values); });
      }
      uses.erase(type_);
      std::vector<PropertyUse> all;
      for (const auto& [property, subjects] : uses) all.push_back({property, subjects});
      std::vector<PropertyUse>& kept = summary_.classes[place].properties;
      kept.resize(std::min(all.size(), limits_.class_properties));
      std::ranges::partial_sort_copy(all, kept, [](const PropertyUse& a, const PropertyUse& b) {
        return a.subjects.nodes != b.subjects.nodes ? a.subjects.nodes > b.subjects.nodes : a.property < b.property;
      });
    });
  }

  const Table& graph_;
  const Context& context_;
  const SummaryLimits& limits_;
  const Dictionary& nodes_;
  GraphSummary summary_;

  Buffer<Triple> triples_;  // those of a subject are together, and within them those of a property
  Buffer<Code> subject_starts_;
  Code type_ = no_row;  // the property rdf:type
  std::vector<bool> typed_;
  std::size_t detailed_ = 0;
  Lists<Code> classes_of_;  // only the detailed ones
};

}  // namespace

void Multiplicity::add(std::uint64_t triples) {
  least = nodes == 0 ? triples : std::min(least, triples);
  most = std::max(most, triples);
  several += triples > 1;
  ++nodes;
}

GraphSummary summarise_graph(const Table& graph, const Context& context, const SummaryLimits& limits) {
  return graph.rows == 0 ? GraphSummary() : Summariser(graph, context, limits).run();
}

}  // namespace limno
