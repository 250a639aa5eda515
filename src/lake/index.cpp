#include "lake/index.h"

#include <algorithm>
#include <deque>

#include "lake/index/manifest.h"
#include "lake/index/segment.h"

namespace limno::lake {
namespace {

constexpr std::uint32_t no_table = UINT32_MAX;
constexpr std::size_t keys_in_task = 256;

struct Tally {
  std::uint32_t keys;
  std::uint32_t last_key;  // plus one; a column may spell one key in several ways
  std::uint64_t query_rows, lake_rows;
};

std::uint64_t normal_hash(std::string_view key, KeyForm form, std::string& scratch) {
  if (form == KeyForm::normal) return key_hash(key);
  scratch.clear();
  append_normal_key(scratch, key);
  return key_hash(scratch);
}

bool spells(std::string_view spelling, std::string_view key, KeyForm form, std::string& scratch) {
  if (form == KeyForm::literal) return spelling == key;
  scratch.clear();
  append_normal_key(scratch, spelling);
  return scratch == key;
}

// For each column of the segment.
Buffer<Tally> tally_keys(const KeySegment& segment, std::span<const QueryKey> keys, KeyForm form,
                         const Context& context) {
  std::vector<Buffer<Tally>> shares(context.threads);
  shares[0] = Buffer<Tally>::zeroed(segment.info().columns);
  parallel_for(context, (keys.size() + keys_in_task - 1) / keys_in_task, [&](std::size_t task, unsigned worker) {
    if (shares[worker].empty()) shares[worker] = Buffer<Tally>::zeroed(segment.info().columns);
    Tally* const tallies = shares[worker].data();
    std::string scratch;
    for (std::size_t at = task * keys_in_task; at < std::min(keys.size(), (task + 1) * keys_in_task); ++at) {
      const QueryKey key = keys[at];
      const auto mark = static_cast<std::uint32_t>(at + 1);
      segment.probe(normal_hash(key.text, form, scratch), [&](const KeySegment::Entry& entry) {
        if (!spells(entry.spelling, key.text, form, scratch)) return;
        segment.for_each_posting(entry, [&](std::uint32_t column, std::uint64_t rows) {
          Tally& tally = tallies[column];
          tally.lake_rows += rows;
          if (tally.last_key == mark) return;
          tally.last_key = mark;
          tally.keys += 1;
          tally.query_rows += key.rows;
        });
      });
    }
  });
  for (const Buffer<Tally>& share : std::span(shares).subspan(1)) {
    for (std::size_t column = 0; column < share.size(); ++column) {
      shares[0][column].keys += share[column].keys;
      shares[0][column].query_rows += share[column].query_rows;
      shares[0][column].lake_rows += share[column].lake_rows;
    }
  }
  return std::move(shares[0]);
}

}  // namespace

struct Index::State {
  struct Part {
    KeySegment segment;
    Buffer<ColumnRef> columns;  // `no_table` where the file has since changed or gone
  };

  Manifest manifest;
  std::filesystem::path lake;
  std::vector<std::pair<const StoredFile*, const StoredTable*>> tables;
  std::deque<Part> parts;

  void open_segments(const std::filesystem::path& path) {
    for (const SegmentInfo& info : manifest.segments) {
      parts.push_back({KeySegment(path, info), Buffer<ColumnRef>::filled(info.columns, {no_table})});
    }
    for (const StoredFile& file : manifest.files) {
      const auto part = std::ranges::find(parts, file.segment, [](const Part& in) { return in.segment.info().number; });
      for (const StoredTable& table : file.tables) {
        for (ColumnId column = 0; column < table.columns.count; ++column) {
          part->columns[table.first_column + column] = {static_cast<std::uint32_t>(tables.size()), column};
        }
        tables.emplace_back(&file, &table);
      }
    }
    lake = manifest.find_lake(path);
  }
};

Index::Index(const std::filesystem::path& path) {
  for (Manifest manifest = read_manifest(path);;) {
    state_ = std::make_unique<State>(std::move(manifest));
    try {
      state_->open_segments(path);
      return;
    } catch (const Error&) {
      // A refresh may have replaced the manifest, and removed the segments that it no longer names.
      manifest = read_manifest(path);
      if (encode_manifest(manifest) == encode_manifest(state_->manifest)) throw;
    }
  }
}

Index::~Index() = default;

const std::filesystem::path& Index::lake() const { return state_->lake; }

std::size_t Index::table_count() const { return state_->tables.size(); }

IndexedTable Index::table(std::uint32_t number) const {
  const auto [file, stored] = state_->tables[number];
  IndexedTable table{stored->path, file->stamp, stored->rows};
  for (ColumnId column = 0; column < stored->columns.count; ++column) table.columns.push_back(stored->columns[column]);
  return table;
}

const std::string& Index::path_of(std::uint32_t table) const { return state_->tables[table].second->path; }

IndexedColumn Index::column(ColumnRef column) const {
  return state_->tables[column.table].second->columns[column.column];
}

std::vector<Overlap> Index::overlaps(std::span<const QueryKey> keys, KeyForm form, std::uint64_t least_keys,
                                     const Context& context) const {
  std::vector<Overlap> found;
  for (const auto& [segment, columns] : state_->parts) {
    const Buffer<Tally> tallies = tally_keys(segment, keys, form, context);
    for (std::size_t column = 0; column < tallies.size(); ++column) {
      const Tally& tally = tallies[column];
      if (tally.keys == 0 || tally.keys < least_keys || columns[column].table == no_table) continue;
      found.push_back({columns[column], tally.keys, tally.query_rows, tally.lake_rows});
    }
  }
  std::ranges::sort(found, {}, &Overlap::column);
  return found;
}

std::vector<Estimate> Index::estimates(std::span<const QueryKey> keys, KeyForm form, double threshold,
                                       const Context& context) const {
  if (keys.empty()) return {};
  Buffer<std::uint64_t> hashes(keys.size());
  std::ranges::transform(keys, hashes.begin(), key_hash, &QueryKey::text);
  const Sketch query = sketch_of(hashes);
  std::vector<Estimate> found;
  for (const auto& [segment, columns] : state_->parts) {
    for (const Ensemble::Hit& hit : segment.ensemble().search(query, form, threshold, context)) {
      if (hit.column < columns.size() && columns[hit.column].table != no_table) {
        found.push_back({columns[hit.column], hit.containment});
      }
    }
  }
  std::ranges::sort(found, {}, &Estimate::column);
  return found;
}

}  // namespace limno::lake
