#include "engine/delta/index/search.h"

#include <hwy/contrib/sort/vqsort.h>

#include "engine/delta/index/box_tree.h"

namespace limno::probing {
namespace {

void report(const IndexReader& index, std::size_t begin, std::size_t end, Buffer<Record>& found) {
  const std::byte* const records = index.records(begin, end);
  const std::size_t before = found.size(), size = index.header().record_size;
  found.resize(before + end - begin);
  for (std::size_t i = 0; i < end - begin; ++i) found[before + i] = {records + i * size};
}

// Descends the zones of a group with the probes that meet each. While those are many, a tree of them stands in.
template <std::size_t Dimensions>
class Searcher {
 public:
  Searcher(const IndexReader& index, const CodedLimits& limits, Buffer<Record>& found)
      : index_(index), limits_(limits), found_(found) {}

  void run(const Visit& visit) {
    const Group& group = visit.group;
    make_boxes(visit);
    if (boxes_.empty()) return;
    if (boxes_.size() > few) plant_tree();
    constexpr std::size_t steps_per_record = 64;
    most_steps_ = tree_.steps() + steps_per_record * (group.end - group.begin + boxes_.size());
    const Probes probes = boxes_.size() > few ? Probes() : Probes(boxes_);
    if (group.end - group.begin <= leaf_rows) return scan(group.begin, group.end, probes);
    std::size_t level = 0;
    while (level + 1 < zone_levels && zone_rows(level + 1) < group.end - group.begin) ++level;
    descend(level, group.begin, group.end, probes);
  }

 private:
  using Own = Box<Dimensions>;
  using Probes = std::span<const Own>;  // empty for all those in the tree
  static constexpr std::size_t few = 16;

  // False if nothing in the zone can meet a probe.
  bool read_zone(const std::byte* zone, Own& box) const {
    for (std::size_t i = 0; i < Dimensions; ++i) {
      const CodedLimits::Dimension& dimension = limits_.dimensions[i];
      const Operand& operand = dimension.operand;
      const bool open = (operand.flags.get(zone) & dimension.wanted) != 0;
      box.sides[i] = open ? Range{} : Range{operand.least.get(zone), operand.most.get(zone)};
      if (box.sides[i].least > box.sides[i].most) return false;
    }
    return true;
  }

  bool read_record(const std::byte* record, Own& box) const {
    for (std::size_t i = 0; i < Dimensions; ++i) {
      const CodedLimits::Dimension& dimension = limits_.dimensions[i];
      const std::uint64_t code = dimension.operand.coding.slot.get(record);
      box.sides[i] = {code, code};
      if (code != 0 && code != dimension.operand.coding.odd) continue;
      if ((dimension.wanted & (code == 0 ? zone_has_null : zone_has_odd)) == 0) return false;
      box.sides[i] = {};
    }
    return true;
  }

  void make_boxes(const Visit& visit) {
    boxes_.clear();
    Own whole;
    if (visit.group.zone != nullptr && !read_zone(visit.group.zone, whole)) return;
    const auto add = [&](Own box) {
      for (std::size_t i = 0; i < Dimensions; ++i) {
        if (box.sides[i].least <= box.sides[i].most) continue;
        if (limits_.dimensions[i].wanted == 0) return;
        // No value has this code, so only the cells that meet any probe will meet this one.
        box.sides[i] = {0, 0};
      }
      if (box.meets(whole)) boxes_.push_back(box);
    };
    for (const std::uint64_t entry : visit.probes) {
      const auto probe = static_cast<std::uint32_t>(entry);
      Own box;
      for (std::size_t i = 0; i < Dimensions; ++i) box.sides[i] = limits_.dimensions[i].ranges[probe];
      if (limits_.below.empty()) {
        add(box);
        continue;
      }
      const Range side = box.sides[limits_.differing];
      for (const Range& half : {limits_.below[probe], limits_.above[probe]}) {
        box.sides[limits_.differing] = {std::max(side.least, half.least), std::min(side.most, half.most)};
        add(box);
      }
    }
  }

  void plant_tree() {
    order_.resize(boxes_.size());
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
      order_[i].key = boxes_[i].sides[0].least / 2 + boxes_[i].sides[0].most / 2;
      order_[i].value = i;
    }
    hwy::VQSort(order_.data(), order_.size(), hwy::SortAscending());
    sorted_.clear();
    for (const hwy::K64V64& entry : order_) sorted_.push_back(boxes_[entry.value]);
    tree_.build(sorted_);
  }

  void scan(std::size_t begin, std::size_t end, Probes probes) {
    const std::byte* record = index_.records(begin, end);
    Own cell, met;
    for (std::size_t i = begin; i < end; ++i, record += index_.header().record_size) {
      if (!read_record(record, cell)) continue;
      if (probes.empty() ? tree_.collect(cell, {&met, 1}) > 0
                         : std::ranges::any_of(probes, [&](const Own& probe) { return probe.meets(cell); })) {
        found_.push_back({record});
      }
    }
  }

  void descend(std::size_t level, std::size_t begin, std::size_t end, Probes probes) {
    const std::size_t rows = zone_rows(level), first = begin / rows, last = (end + rows - 1) / rows;
    const std::byte* zone = index_.zones(level, first, last);
    std::array<Own, few + 1> met;
    Own box;
    for (std::size_t i = first; i < last; ++i, zone += index_.header().zone_size) {
      if (!read_zone(zone, box)) continue;
      std::size_t count = probes.empty() ? tree_.collect(box, met) : 0;
      for (const Own& probe : probes) {
        if (probe.meets(box)) met[count++] = probe;
      }
      if (count == 0) continue;
      const std::size_t from = std::max(begin, i * rows), to = std::min(end, (i + 1) * rows);
      const Probes near(met.data(), count);
      if (tree_.steps() > most_steps_ || std::ranges::any_of(near, [&](const Own& own) { return own.holds(box); })) {
        report(index_, from, to, found_);
      } else if (level == 0) {
        scan(from, to, count > few ? Probes() : near);
      } else {
        descend(level - 1, from, to, count > few ? Probes() : near);
      }
    }
  }

  const IndexReader& index_;
  const CodedLimits& limits_;
  Buffer<Record>& found_;
  std::vector<Own> boxes_, sorted_;
  Buffer<hwy::K64V64> order_;
  BoxTree<Dimensions> tree_;
  std::size_t most_steps_ = 0;
};

template <std::size_t Dimensions>
void search_in(const IndexReader& index, const CodedLimits& limits, std::span<const Visit> visits,
               Buffer<Record>& found) {
  if constexpr (Dimensions < most_limited_operands) {
    if (limits.dimensions.size() > Dimensions) return search_in<Dimensions + 1>(index, limits, visits, found);
  }
  Searcher<Dimensions> searcher(index, limits, found);
  for (const Visit& visit : visits) searcher.run(visit);
}

}  // namespace

void search(const IndexReader& index, const CodedLimits& limits, std::span<const Visit> visits, Buffer<Record>& found) {
  if (!limits.dimensions.empty()) return search_in<1>(index, limits, visits, found);
  for (const Visit& visit : visits) report(index, visit.group.begin, visit.group.end, found);
}

}  // namespace limno::probing
