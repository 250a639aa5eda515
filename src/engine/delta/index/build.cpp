#include <algorithm>
#include <cmath>

#include "engine/delta/index.h"
#include "engine/delta/index/coded_column.h"
#include "engine/delta/index/key_hash.h"
#include "engine/delta/index/lookup.h"
#include "engine/delta/index/sort_records.h"

namespace limno {
namespace probing {
namespace {

// Texts that seldom repeat would only be a second copy of the run's, and no quicker to read.
bool repeats_enough(const DictionaryPtr& texts, std::size_t rows) { return !texts || texts->size() <= rows / 4 + 1024; }

// Whether codes can give these cells back as they are.
bool can_cover(const Column& column) {
  const auto is_minus_zero = [](double real) { return real == 0 && std::signbit(real); };
  return !column.reread && !column.ints.wide() && column.ints.max() - column.ints.min() < Int128{UINT64_MAX - 3} &&
         repeats_enough(column.dictionary, column.size) && repeats_enough(column.spellings, column.size) &&
         std::ranges::find(column.states, State::spoilt) == column.states.end() &&
         std::ranges::none_of(column.reals, is_minus_zero);
}

class Builder {
 public:
  Builder(const IndexSpec& spec, const TablePtr& table, const Context& context) : table_(*table), context_(context) {
    const std::size_t rows = header_.rows = table->rows;
    std::vector<ColumnPtr> keys;
    for (const ir::ExprPtr& key : spec.keys) keys.push_back(values_of(key, {table}, context));
    hashes_ = hash_keys(spec.keys, keys, rows, context);

    constexpr int bucket_rows_bits = 6;
    header_.bucket_shift = keys.empty() ? 32 : 32 - std::max<int>(std::bit_width(rows) - bucket_rows_bits, 0);
    header_.hash = Slot::add(header_.record_size, keys.empty() ? 0 : (std::uint64_t{1} << header_.bucket_shift) - 1);
    header_.place = Slot::add(header_.record_size, rows + 1);
    std::uint64_t furthest = 0;
    for (RowId row = 0; row < rows; ++row) furthest = std::max(furthest, number_less_place(row));
    header_.number_less_place = Slot::add(header_.record_size, furthest);
    for (const ir::ExprPtr& operand : spec.ordered) add_operand(values_of(operand, {table}, context));
    for (const ColumnId column : spec.covered) {
      if (can_cover(*table->columns[column])) add_covered(column);
    }
  }

  Buffer<std::byte> finish() && {
    header_.operands = operands_.size();
    header_.covered = covered_.size();
    place_sections();
    {
      Buffer<std::byte> records(header_.records.size + section_padding);
      parallel_ranges(context_, table_.rows, [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
        write_records(begin, end, records.data());
      });
      const Slot first = operands_.empty() ? Slot{} : operands_.front().coding.slot;
      hashes_ = sort_records(records.data(), header_.record_size, hashes_, first, at(header_.records), context_);
    }
    write_directory();
    if (!operands_.empty()) write_zones();
    write_groups();
    std::byte* out = bytes_.data();
    const auto put = [&out](const auto& part) { out = std::ranges::copy(std::as_bytes(std::span(&part, 1)), out).out; };
    put(header_);
    std::ranges::for_each(operands_, put);
    std::ranges::for_each(covered_, put);
    return std::move(bytes_);
  }

 private:
  std::uint64_t number_less_place(RowId row) const { return table_.origins.number(row) - row; }
  std::byte* at(const Section& section) { return bytes_.data() + section.offset; }

  // A column that is both an operand and covered is held once.
  std::size_t code(const ColumnPtr& cells) {
    const auto known = std::ranges::find(coded_, cells, &CodedColumn::cells);
    if (known != coded_.end()) return known - coded_.begin();
    coded_.emplace_back(cells, header_.record_size);
    return coded_.size() - 1;
  }

  void add_operand(const ColumnPtr& cells) {
    const Coding& coding = coded_[operand_codes_.emplace_back(code(cells))].coding;
    const bool flagged = coding.has_nulls != 0 || coding.has_odd != 0;
    operands_.push_back({.least = Slot::add(header_.zone_size, coding.odd),
                         .most = Slot::add(header_.zone_size, coding.odd),
                         .flags = Slot::add(header_.zone_size, flagged ? zone_has_null | zone_has_odd : 0)});
  }

  void add_covered(ColumnId column) {
    const Column& cells = *table_.columns[column];
    covered_codes_.push_back(code(table_.columns[column]));
    Covered& covered = covered_.emplace_back(Covered{.column = column});
    if (cells.style) covered.style = cells.style->separator + 256 * static_cast<unsigned>(cells.style->zone);
    if (!cells.places.empty()) covered.places = Slot::add(header_.record_size, max_digits + 1);
    if (!cells.spelling_codes.empty()) covered.spelling = Slot::add(header_.record_size, cells.spellings->size());
  }

  void place_sections() {
    std::size_t size = sizeof(Header) + operands_.size() * sizeof(Operand) + covered_.size() * sizeof(Covered);
    const auto place = [&size](std::size_t bytes) {
      const Section section{(size + 7) / 8 * 8, bytes};
      size = section.offset + bytes + section_padding;
      return section;
    };
    std::vector<std::pair<const Dictionary*, TextList>> lists;
    const auto place_texts = [&](const Dictionary& texts) {
      return lists.emplace_back(&texts, TextList{place((texts.size() + 1) * 8), place(texts.bytes())}).second;
    };
    for (CodedColumn& coded : coded_) coded.coding.texts = place_texts(coded.texts);
    for (std::size_t i = 0; i < operands_.size(); ++i) operands_[i].coding = coded_[operand_codes_[i]].coding;
    for (std::size_t i = 0; i < covered_.size(); ++i) {
      const CodedColumn& coded = coded_[covered_codes_[i]];
      covered_[i].coding = coded.coding;
      if (covered_[i].spelling.mask != 0) covered_[i].spellings = place_texts(*coded.cells->spellings);
    }
    std::size_t zones = 0;
    for (std::size_t level = 0; level < zone_levels; ++level) zones += count_zones(table_.rows, level);
    header_.directory = place(((std::size_t{1} << (32 - header_.bucket_shift)) + 1) * sizeof(std::uint32_t));
    header_.zones = place(zones * header_.zone_size);
    header_.records = place(table_.rows * header_.record_size);
    // Last, since its size is not known before the sort.
    header_.groups = place(table_.rows / leaf_rows * (sizeof(GroupHead) + header_.zone_size));
    bytes_ = Buffer<std::byte>::zeroed(size);
    for (const auto& [texts, list] : lists) write_texts(*texts, list);
  }

  void write_texts(const Dictionary& texts, const TextList& list) {
    auto* const offsets = reinterpret_cast<std::uint64_t*>(at(list.offsets));
    for (std::size_t code = 0; code < texts.size(); ++code) {
      std::ranges::copy(std::as_bytes(std::span(texts[code])), at(list.bytes) + offsets[code]);
      offsets[code + 1] = offsets[code] + texts[code].size();
    }
  }

  void write_records(std::size_t begin, std::size_t end, std::byte* records) const {
    const auto fill = [&, size = header_.record_size](Slot slot, auto number_of) {
      if (slot.mask == 0) return;
      for (auto row = static_cast<RowId>(begin); row < end; ++row)
        slot.set(records + row * size, static_cast<std::uint64_t>(number_of(row)));
    };
    fill(header_.hash, [&](RowId row) { return hashes_[row]; });
    fill(header_.place, [](RowId row) { return row; });
    fill(header_.number_less_place, [&](RowId row) { return number_less_place(row); });
    for (const CodedColumn& coded : coded_) coded.write(begin, end, records, header_.record_size);
    for (const Covered& covered : covered_) {
      const Column& cells = *table_.columns[covered.column];
      fill(covered.places, [&](RowId row) { return cells.places[row] + 1; });
      fill(covered.spelling, [&](RowId row) { return cells.spelling_codes[row] + 1; });
    }
  }

  void write_directory() {
    auto* const starts = reinterpret_cast<std::uint32_t*>(at(header_.directory));
    for (const std::uint64_t hash : hashes_) ++starts[(hash >> header_.bucket_shift) + 1];
    for (std::size_t i = 1; i < header_.directory.size / sizeof(std::uint32_t); ++i) starts[i] += starts[i - 1];
  }

  void write_zone(std::size_t begin, std::size_t end, std::byte* zone) {
    const std::byte* const records = at(header_.records);
    for (const Operand& operand : operands_) {
      std::uint64_t least = operand.coding.odd, most = 0, flags = 0;
      for (std::size_t i = begin; i < end; ++i) {
        const std::uint64_t code = operand.coding.slot.get(records + i * header_.record_size);
        if (code == 0 || code == operand.coding.odd) {
          flags |= code == 0 ? zone_has_null : zone_has_odd;
        } else {
          least = std::min(least, code);
          most = std::max(most, code);
        }
      }
      operand.least.set(zone, least);
      operand.most.set(zone, most);
      operand.flags.set(zone, flags);
    }
  }

  void merge_zones(const std::byte* parts, std::size_t count, std::byte* zone) const {
    for (const Operand& operand : operands_) {
      std::uint64_t least = operand.coding.odd, most = 0, flags = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const std::byte* const part = parts + i * header_.zone_size;
        least = std::min(least, operand.least.get(part));
        most = std::max(most, operand.most.get(part));
        flags |= operand.flags.get(part);
      }
      operand.least.set(zone, least);
      operand.most.set(zone, most);
      operand.flags.set(zone, flags);
    }
  }

  void write_zones() {
    const std::size_t size = header_.zone_size;
    std::byte* below = at(header_.zones);
    parallel_ranges(context_, table_.rows, [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
      for (std::size_t i = begin; i < end; i += leaf_rows)
        write_zone(i, std::min(end, i + leaf_rows), below + i / leaf_rows * size);
    });
    for (std::size_t level = 1; level < zone_levels; ++level) {
      const std::size_t count = count_zones(table_.rows, level - 1);
      std::byte* const above = below + count * size;
      for (std::size_t i = 0; i < count; i += zone_fanout)
        merge_zones(below + i * size, std::min(zone_fanout, count - i), above + i / zone_fanout * size);
      below = above;
    }
  }

  void write_groups() {
    std::vector<GroupHead> groups;
    for (std::uint32_t begin = 0, end = 0; begin < hashes_.size(); begin = end) {
      while (end < hashes_.size() && hashes_[end] == hashes_[begin]) ++end;
      if (end - begin >= leaf_rows) groups.push_back({hashes_[begin], begin, end});
    }
    const std::size_t size = sizeof(GroupHead) + header_.zone_size;
    constexpr std::size_t most_tasks = 16;
    const std::size_t tasks = std::min(count_morsels(table_.rows), most_tasks);
    parallel_for(context_, tasks, [&](std::size_t task, unsigned /*worker*/) {
      for (std::size_t i = groups.size() * task / tasks; i < groups.size() * (task + 1) / tasks; ++i) {
        std::byte* const out = at(header_.groups) + i * size;
        std::memcpy(out, &groups[i], sizeof(GroupHead));
        write_zone(groups[i].begin, groups[i].end, out + sizeof(GroupHead));
      }
    });
    header_.groups.size = groups.size() * size;
    bytes_.resize(header_.groups.offset + header_.groups.size + section_padding);
  }

  const Table& table_;
  const Context& context_;
  Header header_;
  Buffer<KeyHash> hashes_;  // by place at first, and then in the order of the records
  std::vector<CodedColumn> coded_;
  std::vector<Operand> operands_;
  std::vector<Covered> covered_;
  std::vector<std::size_t> operand_codes_, covered_codes_;  // places in `coded_`
  Buffer<std::byte> bytes_;
};

}  // namespace
}  // namespace probing

Buffer<std::byte> build_index(const IndexSpec& spec, const TablePtr& rows, const Context& context) {
  return probing::Builder(spec, rows, context).finish();
}

}  // namespace limno
