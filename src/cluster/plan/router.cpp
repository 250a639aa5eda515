#include "cluster/plan/router.h"

#include <algorithm>
#include <numeric>

#include "cluster/pieces/encoding.h"

namespace limno::cluster::planning {
namespace {

// A larger piece is routed in parts.
constexpr std::size_t most_marks = std::size_t{1} << 30U;

// Those that pass, with no branch for each row. `kept` may hold `rows`.
template <typename Test>
Rows keep_rows(Rows rows, Buffer<RowId>& kept, Test passes) {
  kept.reserve(rows.size());
  std::size_t count = 0;
  for (const RowId row : rows) {
    kept.data()[count] = row;
    count += passes(row) ? 1 : 0;
  }
  kept.resize(count);
  return kept;
}

// Calls use(bucket - first, its rows) for the buckets from `first` up to `end` that have any. None is past those.
template <typename Use>
void for_buckets(Rows rows, std::span<const std::uint32_t> buckets, std::size_t first, std::size_t end, Use use) {
  std::vector<std::uint32_t> starts(end - first + 1);
  for (const std::uint32_t bucket : buckets) {
    if (bucket >= first) ++starts[bucket - first + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<RowId> sorted(starts.back());
  std::vector<std::uint32_t> next = starts;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (buckets[i] >= first) sorted[next[buckets[i] - first]++] = rows[i];
  }
  for (std::size_t bucket = 0; bucket < end - first; ++bucket) {
    if (next[bucket] > starts[bucket]) use(bucket, Rows(sorted).subspan(starts[bucket], next[bucket] - starts[bucket]));
  }
}

// Takes rows of one leg through regions.
class RegionRouter {
 public:
  RegionRouter(const Outline& outline, std::size_t leg, PieceScanner& scanner, Destinations& destinations)
      : outline_(outline), leg_(leg), scanner_(scanner), destinations_(destinations) {}

  void route(const Region& region, Rows rows) {
    if (!region.ranges) return route_in_grid(region, 0, rows);
    if (leg_ == outline_.anchor) return route_anchor(region, rows);
    route_partners(region, 1, rows);
    if (region.grids.size() > region.ranges->count()) route_in_grid(region, region.ranges->count(), rows);
  }

 private:
  const std::uint64_t* numbers(FeatureId feature) {
    std::shared_ptr<const Numbers>& held = numbers_[feature];
    if (!held) held = scanner_.numbers(feature);
    return held->data();
  }

  void route_anchor(const Region& region, Rows rows) {
    const Ranges& ranges = *region.ranges;
    const std::size_t count = ranges.count(), orders = outline_.orders.size();
    std::vector<const std::uint64_t*> floors;
    for (const Order& order : outline_.orders) floors.push_back(numbers(order.floor));
    Buffer<std::uint32_t> grids(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::uint64_t along = floors[ranges.cut_order][rows[i]];
      std::size_t range = 0;
      for (std::size_t left = count; left > 1; left -= left / 2)
        range += ranges.cuts[range + left / 2 - 1] <= along ? left / 2 : 0;
      bool is_stray = false;
      for (std::size_t order = 0; order < orders; ++order)
        is_stray |= floors[order][rows[i]] < ranges.fences[(count + range) * orders + order];
      grids[i] = static_cast<std::uint32_t>(is_stray ? count : range);
    }
    for_buckets(rows, grids, 0, count + 1, [&](std::size_t grid, Rows own) { route_in_grid(region, grid, own); });
  }

  void route_partners(const Region& region, std::size_t node, Rows rows) {
    const Ranges& ranges = *region.ranges;
    const std::size_t orders = outline_.orders.size();
    Buffer<RowId> kept;
    for (std::size_t order = 0; order < orders; ++order) {
      const std::uint64_t fence = ranges.fences[node * orders + order];
      if (outline_.orders[order].leg != leg_ || fence == ranges.fences[node / 2 * orders + order]) continue;
      rows = keep_rows(rows, kept, [fence, ceilings = numbers(outline_.orders[order].ceiling)](RowId row) {
        return ceilings[row] >= fence;
      });
    }
    if (rows.empty()) return;
    if (node >= ranges.count()) return route_in_grid(region, node - ranges.count(), rows);
    route_partners(region, 2 * node, rows);
    route_partners(region, 2 * node + 1, rows);
  }

  // A row has one place along each dimension that its leg has, and is copied along the others.
  void route_in_grid(const Region& region, std::size_t index, Rows rows) {
    const Grid& grid = region.grids[index];
    const Leg& leg = outline_.legs[leg_];
    std::vector<std::uint32_t> copies = {0};
    Buffer<std::uint32_t> places;
    std::uint32_t stride = 1;
    for (std::uint32_t dimension = 0; dimension < grid.shares.size(); stride *= grid.shares[dimension++]) {
      const std::uint32_t share = grid.shares[dimension];
      if (share == 1) continue;
      if (!leg.has(dimension)) {
        for (std::size_t i = 0, before = copies.size(); i < before * (share - 1); ++i)
          copies.push_back(copies[i] + stride);
        continue;
      }
      if (places.empty()) places = Buffer<std::uint32_t>::zeroed(rows.size());
      const std::uint64_t* hashes = numbers(leg.keys[dimension]);
      // The slices of a self-join coincide, so that a row is often needed as both atoms in one block.
      const std::uint64_t salt = std::uint64_t{std::min(dimension, outline_.keyed) + 1} << 32U;
      for (std::size_t i = 0; i < rows.size(); ++i)
        places[i] += stride * bucket_of(scramble(hashes[rows[i]] | salt), share);
    }
    const auto send = [&](std::size_t place, Rows own) {
      for (const std::uint32_t copy : copies) destinations_.block(region, grid, place + copy, own);
    };
    if (places.empty()) return send(0, rows);
    for_buckets(rows, places, 0, grid.partitions.size(), send);
  }

  const Outline& outline_;
  std::size_t leg_;
  PieceScanner& scanner_;
  Destinations& destinations_;
  std::map<FeatureId, std::shared_ptr<const Numbers>> numbers_;
};

// A bit for each row and partition, which makes the rows that many legs need into one copy.
class Marks final : public Destinations {
 public:
  Marks(std::size_t rows, std::size_t partitions)
      : words_((rows + 63) / 64),
        partitions_(partitions),
        bits_(Buffer<std::uint64_t>::zeroed(words_ * (partitions + 2))) {}

  void light(Rows rows, std::span<const std::uint32_t> partitions) override {
    for (std::size_t i = 0; i < rows.size(); ++i) mark(std::min<std::size_t>(partitions[i], partitions_), rows[i]);
  }
  void everywhere(Rows rows) override {
    for (const RowId row : rows) mark(partitions_ + 1, row);
  }
  void block(const Region& /*region*/, const Grid& grid, std::size_t block, Rows rows) override {
    const std::size_t partition = grid.partitions[block];
    for (const RowId row : rows) mark(partition, row);
  }

  // The rows of a partition, but for those that it has in `others`.
  void list(std::size_t partition, const Marks* others, Buffer<RowId>& rows) const {
    rows.clear();
    for (std::size_t i = 0; i < words_; ++i) {
      const std::uint64_t taken = others != nullptr ? others->word_of(partition, i) : 0;
      for (std::uint64_t word = word_of(partition, i) & ~taken; word != 0; word &= word - 1)
        rows.push_back(static_cast<RowId>(i * 64 + static_cast<std::size_t>(std::countr_zero(word))));
    }
  }

 private:
  std::uint64_t word_of(std::size_t partition, std::size_t i) const {
    return bits_[partition * words_ + i] | bits_[(partitions_ + 1) * words_ + i];
  }
  void mark(std::size_t line, RowId row) { bits_[line * words_ + row / 64] |= std::uint64_t{1} << (row % 64); }

  std::size_t words_, partitions_;
  Buffer<std::uint64_t> bits_;  // a line for each partition, one for none of them, and one for all
};

void send_piece(const Plan& plan, const Router& router, const Piece& piece, ir::RelationId relation, Task& task) {
  const Freight& freight = *std::ranges::find(plan.shipped, relation, &Freight::relation);
  Marks whole(piece.rows(), plan.partitions), slim(freight.slim ? piece.rows() : 0, plan.partitions);
  PieceScanner scanner(plan.catalogue, piece, task.context);
  for (const Layout& layout : plan.layouts) {
    for (std::size_t leg = 0; leg < layout.outline.legs.size(); ++leg) {
      if (plan.catalogue.scans[layout.outline.legs[leg].scan].relation == relation)
        router.route(layout, leg, scanner, freight.slim && layout.takes_slim_rows ? slim : whole);
    }
  }
  const auto send = [&](const Marks& marks, const Marks* sent, const std::vector<ColumnId>& columns, std::size_t tag) {
    PieceEncoder encoder(piece, {columns, plan.origins});
    Buffer<RowId> rows;
    for (std::uint32_t partition = 0; partition < plan.partitions; ++partition) {
      task.context.check_cancelled();
      marks.list(partition, sent, rows);
      if (rows.empty()) continue;
      encoder.encode(rows,
                     [&](std::string bytes) { task.output.record(plan.key_of(tag, partition), std::move(bytes)); });
    }
  };
  send(whole, nullptr, freight.columns, relation);
  if (freight.slim) send(slim, &whole, *freight.slim, plan.slim_tag(relation));
}

}  // namespace

Router::Router(const Plan& plan) : plan_(plan) {
  for (std::uint32_t partition = 0; partition < plan.cell_ends.size(); ++partition)
    cells_.resize(plan.cell_ends[partition], partition);
  for (const std::vector<std::uint32_t>& keys : plan.key_sets) key_sets_.emplace_back(keys);
}

void Router::route(const Layout& layout, std::size_t leg, PieceScanner& scanner, Destinations& destinations,
                   std::span<const std::uint8_t> is_slim) const {
  const Leg& own = layout.outline.legs[leg];
  const RowList scanned = scanner.rows(own.scan);
  Rows rows = *scanned;
  Buffer<RowId> sifted;
  if (!is_slim.empty() && !layout.takes_slim_rows)
    rows = keep_rows(rows, sifted, [is_slim](RowId row) { return is_slim[row] == 0; });
  for (const Sieve& sieve : layout.sieves) {
    if (rows.empty() || !own.has(sieve.dimension)) continue;
    const auto hashes = scanner.numbers(own.keys[sieve.dimension]);
    rows = keep_rows(rows, sifted,
                     [&keys = key_sets_[sieve.keys], of = hashes->data()](RowId row) { return keys.holds(of[row]); });
  }
  if (rows.empty()) return;

  RegionRouter regions(layout.outline, leg, scanner, destinations);
  if (!layout.key || !own.has(*layout.key)) {
    if (layout.key) destinations.everywhere(rows);
    for (const Region& region : layout.regions) regions.route(region, rows);
    return;
  }
  Buffer<std::uint32_t> targets(rows.size());
  find_targets(layout, rows, *scanner.numbers(own.keys[*layout.key]), targets);
  destinations.light(rows, targets);
  if (layout.regions.empty()) return;
  for_buckets(rows, targets, plan_.partitions, plan_.partitions + layout.regions.size(),
              [&](std::size_t region, Rows heavy) { regions.route(layout.regions[region], heavy); });
}

void Router::find_targets(const Layout& layout, Rows rows, const Numbers& hashes,
                          std::span<std::uint32_t> targets) const {
  if (layout.listed.empty()) {
    for (std::size_t i = 0; i < rows.size(); ++i) targets[i] = cells_[bucket_of(hashes[rows[i]], cells_.size())];
    return;
  }
  // So sparse that a probe nearly always ends at its first slot.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> slots(std::bit_ceil(8 * layout.listed.size()), {0, none});
  const auto slot_of = [&, mask = slots.size() - 1](std::uint64_t hash) -> auto& {
    std::size_t slot = hash & mask;
    while (slots[slot].second != none && slots[slot].first != hash) slot = (slot + 1) & mask;
    return slots[slot];
  };
  for (const auto& entry : layout.listed) slot_of(entry.first) = entry;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::uint64_t hash = hashes[rows[i]];
    const std::uint32_t listed = slot_of(hash).second;
    targets[i] = listed != none ? listed : cells_[bucket_of(hash, cells_.size())];
  }
}

void route_task(Task& task) {
  const auto plan = from_wire<Plan>(task.arguments.get<std::string_view>());
  const Router router(plan);
  const std::size_t most_rows = most_marks / plan.partitions;
  for (const RecordView& record : task.input.records) {
    const auto relation = static_cast<ir::RelationId>(record.key);
    const Piece piece = decode_piece(record.bytes, plan.shapes, relation);
    if (piece.rows() <= most_rows) {
      send_piece(plan, router, piece, relation, task);
      continue;
    }
    const Buffer<RowId> all = rows_below(piece.rows());
    for (std::size_t first = 0; first < all.size(); first += most_rows)
      send_piece(plan, router, take(piece, Rows(all).subspan(first, std::min(most_rows, all.size() - first))), relation,
                 task);
  }
}

}  // namespace limno::cluster::planning
