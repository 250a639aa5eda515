#include "io/csv/read_csv.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "io/csv/chunk_reader.h"
#include "io/csv/layout.h"
#include "io/csv/slice_body.h"
#include "io/encoding.h"

namespace limno::csv {
namespace {

// A footer of a line or two may follow the totals.
constexpr std::size_t rows_that_may_be_totals = 3;

struct Chunk {
  std::size_t number = 0;
  Findings findings;
  std::vector<Segment> segments;      // of the wanted columns
  std::vector<std::size_t> trimmed;   // the wanted columns in which outer spaces were
  std::optional<std::size_t> totals;  // one of the last rows
};

std::string list_lines(const Sightings& sightings) {
  return fmt::format("{} {}{}", sightings.count == 1 ? "line" : "lines", fmt::join(sightings.first_lines, ", "),
                     sightings.count > sightings.first_lines.size() ? " and more" : "");
}

void refuse_first_departure(const std::string& file, const Findings& findings) {
  std::optional<std::pair<std::uint64_t, std::string>> first;
  const auto consider = [&](std::uint64_t line, std::string_view departure) {
    if (!first || line < first->first) first = {line, std::string(departure)};
  };
  if (!findings.broken.empty()) consider(findings.broken[0].line, findings.broken[0].cause);
  for (const auto& [sightings, departure] : {std::pair(&findings.blank_rows, "a blank row"),
                                             {&findings.short_rows, "too few fields"},
                                             {&findings.stray_quotes, "a quote that is not doubled"},
                                             {&findings.bare_quotes, "a quote in a field that is not quoted"},
                                             {&findings.odd_trailing_separators, "too many fields"}}) {
    if (sightings->count > 0) consider(sightings->first_lines[0], departure);
  }
  if (first) refuse_departure(file, first->first, first->second);
}

SourceSpec with_known_dialect(SourceSpec spec, const std::string& file) {
  const FileReading* const known = spec.reading ? spec.reading->file(file) : nullptr;
  if (known == nullptr || known->delimiter.empty()) return spec;
  spec.options.delimiter = known->delimiter;
  spec.options.quote = known->quote;
  spec.options.escape = known->escape;
  spec.options.skip = known->title_lines;
  spec.options.header = spec.options.header.value_or(1);
  return spec;
}

FileReading reading_of(const Layout& layout, const Encoding& encoding) {
  const auto spelt = [](std::optional<char> mark) { return mark ? std::string(1, *mark) : std::string(); };
  return {.encoding = encoding.name,
          .delimiter = spelt(layout.dialect.delimiter),
          .quote = spelt(layout.dialect.quote),
          .escape = spelt(layout.dialect.escape),
          .title_lines = layout.title_lines,
          .header_lines = layout.body_line - 1};
}

// One pass over a file, in one encoding.
class Pass {
 public:
  Pass(const Input& input, ColumnSet& columns, std::size_t chunk_bytes, Oddities& oddities, Slice slice = {})
      : input_(input),
        columns_(columns),
        request_(columns.request()),
        chunk_bytes_(chunk_bytes),
        oddities_(oddities),
        slice_(slice) {}

  // Nothing if bytes turn up that are not UTF-8, unless the encoding is `settled`: then their rows are broken.
  std::optional<LoadedFile> run(const Encoding& encoding, bool settled, std::span<Workspace> workspaces) && {
    settled_ = settled;
    file_.name = input_.name();
    StreamPtr stream = decoded_stream(input_, encoding);
    layout_ = read_layout(*stream, file_.name, with_known_dialect(request_.spec, file_.name), file_.notes);
    file_.reading = reading_of(layout_, encoding);
    if (!std::ranges::all_of(layout_.names, is_utf8)) {
      if (settled) refuse_bytes(file_.name, layout_.body_line - 1, encoding);
      return std::nullopt;
    }
    Block& block = file_.blocks.emplace_back();
    block.columns = columns_.enrol(layout_.names, file_.name);
    for (std::size_t column = 0; column < block.columns.size(); ++column) {
      if (block.columns[column].store != nullptr) wanted_.push_back(column);
    }

    // Each column has a cost for each chunk, which needs enough rows to bear it.
    chunk_bytes_ *= std::clamp<std::size_t>(wanted_.size() / 128, 1, 64);
    std::string_view start = std::string_view(layout_.head).substr(layout_.body_start);
    if (slice_.count > 1) {
      stream = Input(file_.name, slice_of_body(input_.random_access(request_.context), layout_, slice_)).stream();
      start = {};
    }
    ChunkReader reader(start, *stream, layout_.dialect, chunk_bytes_);
    std::vector<Chunk> chunks = read_chunks(reader, workspaces);
    if (not_utf8_) return std::nullopt;
    join(std::move(chunks), reader.met_overlong_row());
    return std::move(file_);
  }

 private:
  std::vector<Chunk> read_chunks(ChunkReader& reader, std::span<Workspace> workspaces) {
    const bool is_plain = input_.compression() == Compression::none;
    const std::size_t workers = is_plain && input_.stored_size() <= chunk_bytes_ ? 1 : workspaces.size();
    const std::string step = "reading " + request_.spec.name;
    std::vector<Chunk> chunks;
    std::mutex mutex;
    std::uint64_t done = 0;
    parallel_for(request_.context, workers, [&](std::size_t task, unsigned) {
      Workspace& own = workspaces[task];
      try {
        while (const std::optional<std::size_t> number = reader.next(own.text)) {
          request_.context.check_cancelled();
          Chunk chunk = read_chunk(own);
          if (not_utf8_) break;
          chunk.number = *number;
          const std::scoped_lock lock(mutex);
          chunks.push_back(std::move(chunk));
          done += own.text.size();
          if (workers > 1 || workspaces.size() == request_.context.threads) {
            request_.context.progress(step, done, is_plain && done <= input_.stored_size() ? input_.stored_size() : 0);
          }
        }
      } catch (...) {
        reader.stop();
        throw;
      }
    });
    std::ranges::sort(chunks, {}, &Chunk::number);
    return chunks;
  }

  Chunk read_chunk(Workspace& own) {
    const bool valid = is_utf8({own.text.data(), own.text.size()});
    if (!valid && !settled_) {
      not_utf8_ = true;
      return {};
    }
    Chunk chunk{.findings = own.tokenizer.split(own.text, layout_.dialect, layout_.shape, !valid)};
    if (chunk.findings.too_sparse) {
      throw Error(
          {.code = "limit",
           .message = fmt::format("{}: its rows are so much shorter than its {} that padding them is past the limit",
                                  file_.name, counted(layout_.shape.columns, "column")),
           .hint = "check `delimiter` and `skip`"});
    }
    const std::size_t rows = chunk.findings.rows;
    for (std::size_t row = rows - std::min(rows, rows_that_may_be_totals); row < rows; ++row) {
      if (looks_like_totals(own.tokenizer.row(row))) chunk.totals = row;
    }
    chunk.segments.reserve(wanted_.size());
    for (const std::size_t column : wanted_) {
      bool trimmed = false;
      const std::span<const std::string_view> cells = own.tokenizer.cells(column, trimmed);
      chunk.segments.push_back(file_.blocks[0].columns[column].store->add(cells, own.cells));
      if (trimmed) chunk.trimmed.push_back(column);
    }
    return chunk;
  }

  void join(std::vector<Chunk> chunks, bool met_overlong_row) {
    Block& block = file_.blocks[0];
    Findings findings{.lines = slice_.index == 0 ? layout_.body_line : 1};
    std::optional<std::size_t> totals;
    for (Chunk& chunk : chunks) {
      if (chunk.totals) totals = findings.rows + *chunk.totals;
      findings.add(std::move(chunk.findings));
      for (std::size_t i = 0; i < wanted_.size(); ++i) block.columns[wanted_[i]].segments.push_back(chunk.segments[i]);
      for (const std::size_t column : chunk.trimmed) block.columns[column].trimmed = true;
      chunk.segments = {};
    }
    if (request_.options.strict) refuse_first_departure(file_.name, findings);
    if (met_overlong_row) refuse_overlong_row(file_.name, findings.lines);

    oddities_ = {.rows = findings.rows,
                 .lines = findings.lines - 1,
                 .any_broken = !findings.broken.empty(),
                 .short_rows = findings.short_rows,
                 .odd_trailing_separators = findings.odd_trailing_separators,
                 .stray_quotes = findings.stray_quotes,
                 .blank_rows = findings.blank_rows};
    if (totals && layout_.shape.columns > 1) {
      const LineMark mark = *std::prev(std::ranges::upper_bound(findings.marks, *totals, {}, &LineMark::row));
      oddities_.totals = LineMark{*totals, mark.line + (*totals - mark.row)};
    }
    block.rows = findings.rows;
    block.marks = std::move(findings.marks);
    file_.broken = std::move(findings.broken);
    for (BrokenRow& row : file_.broken) row.file = file_.name;
    file_.expects_decimal_comma = layout_.dialect.delimiter == ';';
  }

  const Input& input_;
  ColumnSet& columns_;
  const ReadRequest& request_;
  std::size_t chunk_bytes_;
  Oddities& oddities_;
  Slice slice_;
  bool settled_ = false;
  Layout layout_;
  std::vector<std::size_t> wanted_;
  LoadedFile file_;
  std::atomic<bool> not_utf8_ = false;
};

}  // namespace

LoadedFile read_csv(const Input& input, ColumnSet& columns, std::span<Workspace> workspaces, std::size_t chunk_bytes) {
  const ReadRequest& request = columns.request();
  std::vector<SourceNote> notes;
  std::optional<Encoding> encoding = evident_encoding(input, request.spec, notes);
  for (;; encoding = guess_encoding(input, request.context, notes)) {
    Oddities oddities;
    std::optional<LoadedFile> file = Pass(input, columns, chunk_bytes, oddities)
                                         .run(encoding.value_or(Encoding()), encoding.has_value(), workspaces);
    if (!file) continue;
    file->notes.insert(file->notes.begin(), notes.begin(), notes.end());
    oddities.note(file->name, file->notes);
    return std::move(*file);
  }
}

std::optional<LoadedFile> read_csv_slice(const Input& input, Slice slice, ColumnSet& columns,
                                         std::span<Workspace> workspaces, Oddities& oddities) {
  std::vector<SourceNote> none;
  const bool settled = evident_encoding(input, columns.request().spec, none).has_value();
  std::optional<LoadedFile> file =
      Pass(input, columns, usual_chunk_bytes, oddities, slice).run({}, settled, workspaces);
  // The quote may close in the next slice, which then starts within a record.
  const bool is_sure = file && (slice.index + 1 == slice.count ||
                                std::ranges::count(file->broken, unclosed_quote_cause, &BrokenRow::cause) == 0);
  return is_sure ? std::move(file) : std::nullopt;
}

void Oddities::add(const Oddities& later) {
  for (const auto kind :
       {&Oddities::short_rows, &Oddities::odd_trailing_separators, &Oddities::stray_quotes, &Oddities::blank_rows}) {
    (this->*kind).add(later.*kind, lines);
  }
  if (later.totals) totals = LineMark{rows + later.totals->row, lines + later.totals->line};
  any_broken = any_broken || later.any_broken;
  rows += later.rows;
  lines += later.lines;
}

void Oddities::note(const std::string& file, std::vector<SourceNote>& notes) const {
  const auto note = [&](const Sightings& sightings, Severity severity, std::string_view noun,
                        std::string_view outcome) {
    if (sightings.count == 0) return;
    notes.push_back({severity, fmt::format("{}: {} {} ({}){}", file, counted(sightings.count, "row"), noun,
                                           list_lines(sightings), outcome)});
  };
  if (rows == 0 && any_broken) {
    notes.push_back({.text = file + ": no row fits the header; `skip` or `delimiter` may be what it needs"});
  }
  note(short_rows, Severity::warn, "with too few fields", ", padded with nulls");
  note(odd_trailing_separators, Severity::warn, "with empty fields past the last column", ", read without them");
  note(stray_quotes, Severity::warn, "with a lone quote inside a quoted field",
       ", read as written; see `quote` and `escape`");
  note(blank_rows, Severity::note, "left blank", ", skipped; strict = true skips none");
  if (totals && totals->row > 0 && totals->row + rows_that_may_be_totals >= rows) {
    notes.push_back(
        {.text = fmt::format(
             "{}: line {} looks like a row of totals, and was read as data; a view or `where` can leave it out", file,
             totals->line)});
  }
}

}  // namespace limno::csv
