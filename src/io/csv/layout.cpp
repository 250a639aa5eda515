#include "io/csv/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/csv/chunk_reader.h"
#include "io/csv/sample.h"
#include "io/find_files.h"
#include "table/ascii.h"

namespace limno::csv {
namespace {

[[noreturn]] void refuse(std::string code, const SourceSpec& spec, std::string message, std::string hint) {
  throw Error({.code = std::move(code), .where = spec.where, .message = std::move(message), .hint = std::move(hint)});
}

void check_is_text(std::string_view head, const std::string& file, const SourceSpec& spec) {
  head = head.substr(0, 1024);
  const std::string start = ascii_lower(trimmed(head).substr(0, 14));
  if (!spec.options.format && (start.starts_with("<!doctype html") || start.starts_with("<html"))) {
    refuse("unknown-format", spec, file + ": the file is a web page, not a table", "download the data itself");
  }
  const auto controls = std::ranges::count_if(head, [&](char c) {
    return c >= 0 && c < ' ' && !ascii::is_space(c) && spec.options.delimiter != std::string(1, c);
  });
  if (controls > 4 && controls * 25 > std::ssize(head)) {
    refuse("unknown-format", spec, file + ": the file is not text, nor of any other format that Limno reads",
           "unpack it or export it as CSV; if it is text, give its `encoding` or `delimiter`");
  }
}

char default_delimiter(const std::string& file, const ReadOptions& options) {
  const std::string kind = options.format ? ascii_lower(*options.format) : data_extension(file);
  if (kind == "tsv" || kind == "tab") return '\t';
  return kind == "psv" || kind == "tbl" ? '|' : ',';
}

// Excel's first line "sep=;".
std::optional<char> announced_delimiter(std::string_view line) {
  ascii::consume(line, "\"");
  if (line.size() < 6 || !ascii::equals_lower(line.substr(0, 4), "sep=") || is_line_end(line[4])) return std::nullopt;
  const auto is_filler = [&](char c) { return c == line[4] || c == '"' || ascii::is_space(c); };
  return std::ranges::all_of(line.substr(5), is_filler) ? std::optional(line[4]) : std::nullopt;
}

std::string delimiter_name(char delimiter) {
  return delimiter == '\t' ? "tabs" : fmt::format("'{}'", printable({&delimiter, 1}));
}

// Works out the layout from the start of a file.
class LayoutReader {
 public:
  LayoutReader(std::string_view text, bool is_last, const std::string& file, const SourceSpec& spec)
      : text_(text), is_last_(is_last), file_(file), spec_(spec), options_(spec.options) {}

  // False if the text is too short to tell.
  bool take_sample() {
    const std::optional<char> announced = announced_delimiter(text_.substr(0, past_line_end(text_, 0)));
    const std::size_t skipped = std::max<std::size_t>(options_.skip.value_or(0), announced ? 1 : 0);
    if (announced && options_.strict && !options_.skip) refuse_departure(file_, 1, "a sep= line");
    for (std::size_t line = 0; line < skipped && start_ < text_.size(); ++line) start_ = past_line_end(text_, start_);
    usual_delimiter_ = default_delimiter(file_, options_);
    const bool fixed = options_.strict || (options_.format && usual_delimiter_ != ',');
    sample_ = choose_dialect(text_.substr(start_), is_last_, spec_, announced || !fixed ? announced : usual_delimiter_,
                             usual_delimiter_);
    constexpr std::size_t enough_rows = 8;
    return is_last_ ||
           sample_.below_titles().size() >= std::min(options_.header.value_or(1), text_.size()) + enough_rows;
  }

  Layout finish(std::vector<SourceNote>& notes) const {
    const std::span<const TextRow> rows = sample_.below_titles();
    const std::size_t header_rows = options_.header.value_or(1);
    if (rows.size() < std::max<std::size_t>(header_rows, 1)) {
      if (!is_last_) refuse_overlong_row(file_, line_of(sample_.rows.size()));
      refuse("empty-file", spec_, fmt::format("{}: the file has no {}", file_, header_rows == 0 ? "rows" : "header"),
             options_.skip || header_rows > 1 ? "check `skip` and `header`"
                                              : "even a table with no rows needs its column names");
    }
    const std::size_t body = sample_.titles + header_rows;
    if (sample_.first_unclosed >= sample_.titles && sample_.first_unclosed < body) {
      refuse("bad-header", spec_,
             fmt::format("{}:{}: a quote in the header is not closed", file_, line_of(*sample_.first_unclosed)),
             R"(close it, or turn quoting off with quote = "")");
    }
    note_guesses(notes);
    const std::span<const TextRow> header = rows.first(header_rows);
    Layout layout{.dialect = sample_.dialect, .shape = shape(header, rows.subspan(header_rows), notes)};
    // A column list takes the place of whatever is wrong with the header.
    std::vector<SourceNote> unheeded;
    layout.names = name_columns(header, layout.shape.columns, file_, spec_.column_names.empty() ? notes : unheeded);
    // Without a header, blank rows at the top are the body's to count.
    const std::size_t first_row = header_rows == 0 ? 0 : body;
    layout.body_start = offset_of(first_row);
    layout.body_line = line_of(first_row);
    layout.title_lines = line_of(header_rows == 0 ? 0 : sample_.titles) - 1;
    return layout;
  }

 private:
  std::size_t offset_of(std::size_t row) const { return start_ + (row == 0 ? 0 : sample_.ends[row - 1]); }
  std::uint64_t line_of(std::size_t row) const { return 1 + count_line_ends(text_.substr(0, offset_of(row))); }

  void note_guesses(std::vector<SourceNote>& notes) const {
    const auto note = [&](const std::string& text, Severity severity = Severity::note) {
      notes.push_back({severity, fmt::format("{}: {}", file_, text)});
    };
    const Dialect& dialect = sample_.dialect;
    const std::span<const TextRow> rows = sample_.below_titles();
    if (!options_.delimiter && dialect.delimiter != usual_delimiter_) {
      note(fmt::format("fields are separated by {}; `delimiter` sets another", delimiter_name(dialect.delimiter)));
    }
    if (!options_.quote && dialect.quote != '"') note("fields are quoted with apostrophes; `quote` sets another");
    if (!options_.escape && dialect.escape) note(R"(a backslash escapes quotes; escape = "" turns that off)");
    if (sample_.titles > 0 && options_.header != 0) {
      if (options_.strict) refuse_departure(file_, line_of(0), "a blank line above the header");
      const std::uint64_t line = line_of(sample_.titles);
      note(fmt::format("skipped {} above the header; `skip` sets how many", counted(line - 1, "line")));
    }
    if (options_.header) return;
    if (looks_like_data(rows[0], rows.subspan(1))) {
      note(fmt::format("line {} was taken for the header, but looks like data; header = false reads it as a row, and "
                       "header = 1 confirms it",
                       line_of(sample_.titles)),
           Severity::warn);
      return;
    }
    const bool units = rows.size() > 2 && count_typed(rows[2]) > 0 && looks_like_units(rows[1]);
    if (units || looks_like_subheader(rows[0], rows.subspan(1))) {
      note(fmt::format("line {} looks like a row of {}, and was read as data; header = 2 makes it part of the names",
                       line_of(sample_.titles + 1), units ? "units" : "names or units"));
    }
  }

  Shape shape(std::span<const TextRow> header, std::span<const TextRow> rows, std::vector<SourceNote>& notes) const {
    const auto extent = [](const TextRow& row) {
      std::size_t size = row.size();
      while (size > 0 && trimmed(row[size - 1]).empty()) --size;
      return size;
    };
    std::size_t written = header.empty() ? std::max(rows[0].size(), usual_width(rows)) : 0;
    std::size_t used = std::max<std::size_t>(spec_.column_names.size(), 1);
    for (const TextRow& row : header) {
      written = std::max(written, row.size());
      used = std::max(used, extent(row));
    }
    if (written > max_columns) {
      refuse("limit", spec_,
             fmt::format("{}: the file has more than {} columns, which is the limit", file_, with_commas(max_columns)),
             "check `delimiter` and the file's line ends");
    }
    if (options_.strict) return {written, written};

    // Columns at the end with neither name nor value are left by trailing separators.
    for (const TextRow& row : rows) used = std::max(used, extent(row) <= written ? extent(row) : 0);
    const bool keeps_all = header.empty() && spec_.column_names.empty() && sample_.dialect.delimiter != '|';
    const std::size_t columns = keeps_all ? written : std::min(used, written);
    const auto trails = [&](const TextRow& row) { return row.size() > columns && extent(row) <= columns; };
    const bool rows_trail =
        2 * std::ranges::count_if(rows, trails) > std::ssize(rows) - std::ranges::count_if(rows, &TextRow::empty);
    if (columns < written || rows_trail) {
      notes.push_back(
          {.text = file_ + ": lines end with a separator, which was ignored; strict = true does not allow that"});
    }
    return {columns, rows_trail ? std::max(columns, usual_width(rows)) : columns};
  }

  std::string_view text_;
  bool is_last_;
  const std::string& file_;
  const SourceSpec& spec_;
  const ReadOptions& options_;
  std::size_t start_ = 0;  // past the lines that are skipped unread
  char usual_delimiter_ = ',';
  Sample sample_;
};

}  // namespace

Layout read_layout(Stream& text, const std::string& file, const SourceSpec& spec, std::vector<SourceNote>& notes) {
  std::string head;
  for (std::size_t size = std::size_t{1} << 15U;; size *= 4) {
    const std::size_t known = head.size();
    head.resize(size);
    head.resize(known + text.read(std::span(head).subspan(known)));
    if (known == 0) check_is_text(head, file, spec);
    const bool is_last = head.size() < size;
    if (is_last && !head.empty() && !is_line_end(head.back())) head += '\n';

    LayoutReader reader(is_last ? std::string_view(head) : whole_lines(head), is_last, file, spec);
    if (!reader.take_sample() && size <= max_row_bytes) continue;
    Layout layout = reader.finish(notes);
    layout.head = std::move(head);
    return layout;
  }
}

void refuse_overlong_row(const std::string& file, std::uint64_t line) {
  throw Error({.code = "limit",
               .message = fmt::format("{}:{}: the row is longer than {} MiB, which is the limit for a row or a field",
                                      file, line, max_row_bytes >> 20U),
               .hint = "check that the file is delimited text with line ends"});
}

void refuse_departure(const std::string& file, std::uint64_t line, std::string_view departure) {
  throw Error({.code = "not-standard",
               .message = fmt::format("{}:{}: {}, which RFC 4180 does not allow", file, line, departure),
               .hint = "mend the file, or read it without strict = true"});
}

}  // namespace limno::csv
