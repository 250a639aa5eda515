#include "table/type_cells.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "table/coded_cells.h"

namespace limno {
namespace {

// The form that most plain cells have.
Form main_form(std::span<const Segment> segments) {
  std::vector<std::pair<Form, std::size_t>> counts;
  for (const Segment& segment : segments) {
    if (segment.plain.count == 0) continue;
    auto found = std::ranges::find(counts, segment.form, &std::pair<Form, std::size_t>::first);
    if (found == counts.end()) found = counts.insert(found, {segment.form, 0});
    found->second += segment.plain.count;
  }
  return counts.empty() ? Form() : std::ranges::max(counts, {}, &std::pair<Form, std::size_t>::second).first;
}

void recode_all_but(Form kept, CellStore& store, std::span<Segment> segments, const Context& context) {
  std::vector<Segment*> others;
  for (Segment& segment : segments) {
    if (segment.plain.count > 0 && segment.form != kept) others.push_back(&segment);
  }
  if (others.empty()) return;
  store.seal_pages();
  std::vector<CellScratch> scratch(context.threads);
  parallel_for(context, others.size(), [&](std::size_t task, unsigned worker) {
    scratch[worker].worker = worker;
    *others[task] = store.recode(*others[task], scratch[worker]);
  });
}

CodedCells merge_pages(CellStore& store, std::span<const Segment> segments, CleanUps& clean_ups,
                       const Context& context) {
  CodedCells cells{.segments = segments};
  std::vector<DictionaryPtr> pages = store.seal_pages();
  // Only plain cells may have to be recoded, which takes the pages once more.
  if (std::ranges::all_of(segments, [](const Segment& segment) { return segment.plain.count == 0; }))
    store.drop_pages();
  std::size_t texts = 0;
  for (std::size_t i = 0; i < pages.size(); ++i) {
    cells.inputs[pages[i].get()] = i;
    texts += pages[i]->size();
  }
  if (store.options().trim) {
    std::vector<CleanUps> done(pages.size());
    parallel_for(context, pages.size(), [&](std::size_t i, unsigned) { pages[i] = clean_texts(pages[i], done[i]); });
    for (const CleanUps each : done) clean_ups |= each;
  }
  if (texts == 0) {
    // Empty cells need some code.
    auto page = std::make_shared<Dictionary>();
    page->append("");
    pages.push_back(std::move(page));
  }
  cells.merged = merge_dictionaries(std::move(pages), context);
  return cells;
}

// The number of cells that have each code.
Buffer<std::uint32_t> count_codes(const CodedCells& cells, const Context& context) {
  const std::size_t size = cells.texts().size();
  std::size_t rows = 0;
  for (const Segment& segment : cells.segments) rows += segment.page != nullptr ? segment.rows : 0;
  // Each task has counts of its own, so there are fewer where most texts are distinct.
  const std::size_t tasks = std::clamp<std::size_t>(rows / (size + morsel_rows), 1, context.threads);
  std::vector<Buffer<std::uint32_t>> counts(tasks);
  parallel_for(context, tasks, [&](std::size_t task, unsigned) {
    counts[task] = Buffer<std::uint32_t>::zeroed(size);
    std::uint32_t* const own = counts[task].data();
    for (std::size_t i = task; i < cells.segments.size(); i += tasks) {
      const Segment& segment = cells.segments[i];
      const std::uint32_t* const codes = cells.codes_of(segment);
      if (codes == nullptr) continue;
      segment.visit([&](const auto* numbers) {
        for (std::size_t row = 0; row < segment.rows; ++row) {
          if (segment.tag(row) == Segment::coded) ++own[codes[numbers[row]]];
        }
      });
    }
  });
  for (std::size_t task = 1; task < tasks; ++task) {
    for (std::size_t code = 0; code < size; ++code) counts[0][code] += counts[task][code];
  }
  return std::move(counts[0]);
}

// Words need not be counted to be known as text.
bool has_only_words(const Dictionary& texts, const TypeOptions& options, const Context& context) {
  std::atomic<bool> typed = false;
  parallel_ranges(context, texts.size(), [&](std::size_t begin, std::size_t end, unsigned) {
    Tally tally;
    ShapeFilter filter;
    for (std::size_t code = begin; code < end && !typed.load(std::memory_order_relaxed); ++code) {
      if (filter.is_surely_text(texts[code])) continue;
      tally.add(texts[code], 1, options);
      if (tally.any_typed()) typed = true;
    }
  });
  return !typed;
}

// Whether some cell is not null.
bool has_values(const CodedCells& cells, const TypeOptions& options) {
  bool found = false;
  for (const Segment& segment : cells.segments) {
    const std::uint32_t* const codes = cells.codes_of(segment);
    if (codes == nullptr) continue;
    segment.visit([&](const auto* numbers) {
      for (std::size_t row = 0; row < segment.rows && !found; ++row) {
        found = segment.tag(row) == Segment::coded && !options.is_null(cells.texts()[codes[numbers[row]]]);
      }
    });
  }
  return found;
}

Tally tally_plain_cells(const Segment& segment) {
  const Segment::Summary& plain = segment.plain;
  Tally tally{.values = plain.count};
  if (segment.form.kind == Kind::decimal) {
    int digits = 0;
    while (power_of_ten(digits) <= std::max(plain.max, -plain.min)) ++digits;
    const int whole_digits = std::max(digits - plain.most_places, 0);
    tally.with_point = {plain.count, plain.most_places, whole_digits};
    tally.with_comma = {plain.count - plain.with_fraction + plain.two_way, 0, whole_digits};
    tally.two_way_points = plain.two_way > 0;
  } else if (segment.form.kind == Kind::date) {
    tally.moments.fill({.dates = plain.count});
  } else {
    tally.moments.fill({.timestamps = plain.count, .timestamp_scale = plain.most_places});
  }
  return tally;
}

Tally tally_cells(const CodedCells& cells, std::span<const std::uint32_t> counts, const TypeOptions& options,
                  const Context& context) {
  Tally total;
  std::mutex mutex;
  parallel_ranges(context, counts.size(), [&](std::size_t begin, std::size_t end, unsigned) {
    Tally tally;
    for (std::size_t code = begin; code < end; ++code) {
      if (counts[code] > 0) tally.add(cells.texts()[code], counts[code], options);
    }
    const std::scoped_lock lock(mutex);
    total.add(tally);
  });
  for (const Segment& segment : cells.segments) {
    if (segment.plain.count > 0) total.add(tally_plain_cells(segment));
  }
  return total;
}

// Whether the plain cells mean in the column what they mean alone.
bool keeps_plain_cells(const Inference& inference, Form form, std::span<const Segment> segments) {
  const Type type = inference.reading.type;
  if (inference.is_text() || (type.kind == Kind::integer ? Kind::decimal : type.kind) != form.kind) return false;
  const int most_places = inference.reading.decimal_mark == ',' && is_number(type.kind) ? 0 : type.scale;
  return std::ranges::all_of(segments,
                             [&](const Segment& segment) { return segment.plain.most_places <= most_places; });
}

// Gives a spelling to each row that would not otherwise be written as its text.
void keep_spellings(Column& by_code, const DictionaryPtr& texts, const Buffer<bool>& needs_spelling) {
  if (std::ranges::find(needs_spelling, true) == needs_spelling.end()) return;
  by_code.spellings = texts;
  by_code.spelling_codes = IntVector(by_code.size, -1, static_cast<Int128>(by_code.size) - 1);
  by_code.spelling_codes.visit([&]<typename T>(T* out) {
    for (std::size_t code = 0; code < by_code.size; ++code)
      out[code] = needs_spelling[code] ? static_cast<T>(code) : T{-1};
  });
}

Column texts_by_code(const DictionaryPtr& texts, const TypeOptions& options, const Context& context) {
  Column by_code{.size = texts->size(), .dictionary = texts, .states = Buffer<State>(texts->size())};
  Buffer<bool> is_marker(options.null_markers.empty() ? 0 : by_code.size);
  std::atomic<bool> any_null = false;
  parallel_ranges(context, by_code.size, [&](std::size_t begin, std::size_t end, unsigned) {
    for (std::size_t code = begin; code < end; ++code) {
      const bool is_null = options.is_null((*texts)[code]);
      by_code.states[code] = is_null ? State::null : State::value;
      if (is_null) any_null = true;
      if (!is_marker.empty()) is_marker[code] = is_null && !(*texts)[code].empty();
    }
  });
  if (!any_null) by_code.states = {};
  keep_spellings(by_code, texts, is_marker);
  return by_code;
}

// The values in the narrowest vector. Cells with no value get the least one.
IntVector narrow_values(Buffer<Int128>& units, std::span<const State> states) {
  std::optional<Int128> least;
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (states[i] == State::value) least = std::min(units[i], least.value_or(units[i]));
  }
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (states[i] != State::value) units[i] = least.value_or(0);
  }
  return IntVector::copy_of(std::span<const Int128>(units));
}

// Reads each distinct text once. One that no cell has is null.
Column values_by_code(const DictionaryPtr& texts, std::span<const std::uint32_t> counts, const Inference& inference,
                      std::optional<TimestampStyle> style, const TypeOptions& options, const Context& context) {
  const Type type = inference.reading.type;
  const std::size_t size = texts->size();
  const bool is_float = type.kind == Kind::floating;
  const bool has_places = type.scale > 0 && (type.kind == Kind::decimal || style);
  Column by_code{.type = type,
                 .size = size,
                 .reals = Buffer<double>(is_float ? size : 0),
                 .states = Buffer<State>(size),
                 .style = style};
  if (has_places) by_code.places = IntVector(size, 0, type.scale);
  Buffer<Int128> units(is_float ? 0 : size);
  std::atomic<bool> places_vary = false;
  parallel_ranges(context, size, [&](std::size_t begin, std::size_t end, unsigned) {
    for (std::size_t code = begin; code < end; ++code) {
      const std::string_view text = (*texts)[code];
      const bool is_null =
          counts[code] == 0 || options.is_null(text) || (!inference.mostly && options.is_usual_marker(text));
      const auto read = is_null ? std::nullopt : inference.reading.read(text, options);
      const TextReader::Cell cell = read.value_or(TextReader::Cell{.places = type.scale});
      const State absence = is_null ? State::null : State::misfit;
      by_code.states[code] = read ? State::value : absence;
      if (is_float) {
        by_code.reals[code] = cell.real;
      } else {
        units[code] = cell.units;
      }
      if (has_places) by_code.places.set(code, cell.places);
      if (cell.places != type.scale) places_vary.store(true, std::memory_order_relaxed);
    }
  });
  if (!places_vary) by_code.places = {};
  by_code.ints = narrow_values(units, by_code.states);
  by_code.count_states();

  Buffer<bool> needs_spelling(size);
  parallel_ranges(context, size, [&](std::size_t begin, std::size_t end, unsigned) {
    std::string written;
    for (std::size_t code = begin; code < end; ++code) {
      written.clear();
      by_code.append_spelling(written, code);
      needs_spelling[code] = counts[code] > 0 && written != (*texts)[code];
    }
  });
  keep_spellings(by_code, texts, needs_spelling);
  return by_code;
}

std::optional<TimestampStyle> style_for(Form form, Type type) {
  if (form.kind != Kind::timestamp || (form.style == TimestampStyle() && type.scale == 0)) return std::nullopt;
  return form.style;
}

}  // namespace

TypedColumn type_cells(CellStore& store, std::vector<Segment> segments, bool expect_decimal_comma,
                       const Context& context) {
  const TypeOptions& options = store.options();
  TypedColumn typed;
  const Form form = store.has_zero_padding() ? Form() : main_form(segments);
  recode_all_but(form, store, segments, context);
  const CodedCells cells = merge_pages(store, segments, typed.clean_ups, context);
  const DictionaryPtr& texts = cells.merged.dictionary;

  Buffer<std::uint32_t> counts;
  if (form.kind == Kind::text && !options.declared && !options.frozen && has_only_words(*texts, options, context)) {
    typed.inference.untyped = !has_values(cells, options);
  } else if (!options.is_plain_text()) {
    counts = count_codes(cells, context);
    const Tally tally = tally_cells(cells, counts, options, context);
    typed.inference = infer_type(tally, options, expect_decimal_comma);
    if (!typed.inference.is_text()) typed.usual_markers = tally.usual_markers;
  }
  if (form.kind != Kind::text && !keeps_plain_cells(typed.inference, form, segments)) {
    recode_all_but({}, store, segments, context);
    return type_cells(store, std::move(segments), expect_decimal_comma, context);
  }

  const auto read_values = [&] {
    return values_by_code(texts, counts, typed.inference, style_for(form, typed.inference.reading.type), options,
                          context);
  };
  typed.column =
      expand_cells(cells, typed.inference.is_text() ? texts_by_code(texts, options, context) : read_values(), context);
  if (typed.inference.mostly) typed.column.reread = share(read_values());
  return typed;
}

}  // namespace limno
