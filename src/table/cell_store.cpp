#include "table/cell_store.h"

#include <algorithm>
#include <array>

#include "table/read_number.h"
#include "table/short_numbers.h"

namespace limno {
namespace {

Form form_of(std::string_view cell) {
  if (read_plain_number(cell)) return {Kind::decimal};
  if (read_plain_date(cell)) return {Kind::date};
  if (cell.size() < 19 || (cell[10] != ' ' && cell[10] != 'T')) return {};
  using Zone = TimestampStyle::Zone;
  for (const Zone zone : {Zone::none, Zone::z, Zone::hours, Zone::hours_and_minutes}) {
    const TimestampStyle style{cell[10], zone};
    if (read_plain_timestamp(cell, style.separator, style.suffix())) return {Kind::timestamp, style};
  }
  return {};
}

// Reads the cells whose tag is `coded`, and lists in `scratch.texts` those that are neither empty nor plain.
template <typename Read>
[[gnu::flatten, gnu::noinline]] void read_plain_cells(std::span<const std::string_view> cells, CellScratch& scratch,
                                                      Read read) {
  std::int64_t* __restrict const numbers = scratch.numbers.data();
  std::uint8_t* __restrict const tags = scratch.tags.data();
  scratch.texts.clear();
  for (std::size_t eight = 0; eight < cells.size(); eight += 8) {
    std::uint64_t unread = swar::load(reinterpret_cast<const char*>(tags + eight)) & swar::each_byte(0x80);
    for (; unread != 0; unread &= unread - 1) {
      const std::size_t row = eight + static_cast<std::size_t>(std::countr_zero(unread)) / 8;
      if (row >= cells.size()) return;
      const std::string_view cell = cells[row];
      const Plain plain = cell.empty() ? Plain{0, Segment::empty} : read(cell);
      numbers[row] = plain.units;
      tags[row] = plain.places;
      if (!plain) [[unlikely]] {
        scratch.texts.push_back(cell);
      }
    }
  }
}

// Texts written one after another, to be seen as padded cells.
class SpelledCells {
 public:
  std::string& next() {
    starts_.push_back(bytes_.size());
    return bytes_;
  }

  std::vector<std::string_view> cells() {
    const std::size_t count = starts_.size();
    next().append(cell_padding, '\0');
    std::vector<std::string_view> cells(count);
    for (std::size_t i = 0; i < count; ++i) cells[i] = {bytes_.data() + starts_[i], starts_[i + 1] - starts_[i]};
    return cells;
  }

 private:
  std::string bytes_;
  std::vector<std::size_t> starts_;
};

}  // namespace

CellStore::CellStore(TypeOptions options, unsigned threads) : options_(std::move(options)), lanes_(threads) {
  // A null marker that looks like a plain cell, such as -999, has to be looked up.
  const auto marks_null = [&](bool numbers) {
    return std::ranges::any_of(options_.null_markers, [&](const std::string& marker) {
      const std::string padded = marker + std::string(cell_padding, '\0');
      const Kind kind = marker.empty() ? Kind::text : form_of({padded.data(), marker.size()}).kind;
      return numbers ? is_number(kind) : is_temporal(kind);
    });
  };
  std::optional<Kind> declared = options_.declared;
  if (options_.frozen) declared = options_.frozen->mostly ? Kind::text : options_.frozen->type.kind;
  allows_numbers_ = (!declared || is_number(*declared)) && !marks_null(true);
  allows_moments_ = (!declared || is_temporal(*declared)) && options_.format.empty() && !marks_null(false);
}

CellStore::Lane& CellStore::lane(const CellScratch& scratch) {
  std::unique_ptr<Lane>& own = lanes_[scratch.worker];
  if (!own) own = std::make_unique<Lane>();
  return *own;
}

bool CellStore::allows(Form form) const {
  if (form.kind == Kind::decimal) return allows_numbers_;
  const bool in_utc =
      form.kind != Kind::timestamp || form.style.zone != TimestampStyle::Zone::none || options_.zone.is_utc();
  return allows_moments_ && in_utc;
}

// The form of at least half of the first few values.
Form CellStore::likely_form(std::span<const std::string_view> cells) const {
  if (has_zero_padding()) return {};
  std::array<Form, 12> forms;
  std::size_t count = 0;
  for (const std::string_view cell : cells) {
    if (cell.empty() || (!ascii::is_digit(cell[0]) && options_.is_usual_marker(cell))) continue;
    forms[count] = form_of(cell);
    if (++count == forms.size()) break;
  }
  const auto sample = std::span(forms).first(count);
  for (const Form form : sample) {
    if (form.kind == Kind::text || !allows(form)) continue;
    if (2 * static_cast<std::size_t>(std::ranges::count(sample, form)) >= count) return form;
  }
  return {};
}

Segment CellStore::add(std::span<const std::string_view> cells, CellScratch& scratch) {
  if (std::ranges::all_of(cells, &std::string_view::empty)) return Segment::of_nulls(cells.size());
  const Form form = likely_form(cells);
  return form.kind == Kind::text ? add_coded(cells, scratch) : add_plain(cells, form, scratch);
}

Segment CellStore::add_coded(std::span<const std::string_view> cells, CellScratch& scratch) {
  Lane& own = lane(scratch);
  scratch.numbers.resize(cells.size());
  const Dictionary* page = own.pool.intern(cells, scratch.numbers.data());
  return own.arena.pack(scratch.numbers, nullptr, {}, page);
}

Segment CellStore::add_plain(std::span<const std::string_view> cells, Form form, CellScratch& scratch) {
  scratch.numbers.resize(cells.size());
  scratch.tags.resize(cells.size());
  std::ranges::fill(scratch.tags, Segment::coded);
  if (form.kind == Kind::decimal) {
    read_short_numbers(cells, scratch.numbers.data(), scratch.tags.data());
    read_plain_cells(cells, scratch, [](std::string_view cell) { return read_plain_number(cell); });
  } else if (form.kind == Kind::date) {
    read_plain_cells(cells, scratch, [](std::string_view cell) { return read_plain_date(cell); });
  } else {
    read_plain_cells(cells, scratch, [separator = form.style.separator, suffix = form.style.suffix()](auto cell) {
      return read_plain_timestamp(cell, separator, suffix);
    });
  }

  Lane& own = lane(scratch);
  const Dictionary* page = nullptr;
  if (!scratch.texts.empty()) {
    if (!options_.declared && std::ranges::any_of(scratch.texts, [&](std::string_view text) {
          return is_zero_padded(text) && !options_.is_null(text);
        })) {
      zero_padded_.store(true, std::memory_order_relaxed);
      return add_coded(cells, scratch);
    }
    scratch.codes.resize(scratch.texts.size());
    page = own.pool.intern(scratch.texts, scratch.codes.data());
    const std::int64_t* code = scratch.codes.data();
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (scratch.tags[row] == Segment::coded) scratch.numbers[row] = *code++;
    }
  }
  return own.arena.pack(scratch.numbers, scratch.tags.data(), form, page);
}

std::vector<Segment> CellStore::add(const Column& column, const Context& context) {
  const bool is_text = column.type.kind == Kind::text;
  if (is_text && column.size > 0 && (pages_.empty() || pages_.back() != column.dictionary)) {
    pages_.push_back(column.dictionary);
  }
  std::vector<Segment> segments(count_morsels(column.size));
  parallel_ranges(context, column.size, [&](std::size_t begin, std::size_t end, unsigned worker) {
    CellScratch scratch{.worker = worker};
    Segment& segment = segments[begin / morsel_rows];
    if (is_text) {
      for (std::size_t row = begin; row < end; ++row) {
        scratch.numbers.push_back(static_cast<std::int64_t>(column.ints[row]));
        scratch.tags.push_back(column.state(row) == State::null ? Segment::empty : Segment::coded);
      }
      segment = lane(scratch).arena.pack(scratch.numbers, scratch.tags.data(), {}, column.dictionary.get());
    } else {
      SpelledCells spelled;
      for (std::size_t row = begin; row < end; ++row) column.append_spelling(spelled.next(), row);
      segment = add(spelled.cells(), scratch);
    }
  });
  return segments;
}

Segment CellStore::recode(const Segment& segment, CellScratch& scratch) {
  SpelledCells spelled;
  segment.visit([&](const auto* numbers) {
    for (std::size_t row = 0; row < segment.rows; ++row) {
      std::string& out = spelled.next();
      const std::uint8_t tag = segment.tag(row);
      if (tag == Segment::empty) continue;
      if (tag == Segment::coded) {
        out += (*segment.page)[static_cast<std::size_t>(numbers[row])];
      } else if (segment.form.kind == Kind::timestamp) {
        segment.form.style.append(out, numbers[row], tag);
      } else {
        append_exact(out, {segment.form.kind, tag}, numbers[row]);
      }
    }
  });
  return add_coded(spelled.cells(), scratch);
}

const std::vector<DictionaryPtr>& CellStore::seal_pages() {
  for (const std::unique_ptr<Lane>& own : lanes_) {
    if (own) std::ranges::move(own->pool.seal(), std::back_inserter(pages_));
  }
  return pages_;
}

}  // namespace limno
