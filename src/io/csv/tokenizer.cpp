#include "io/csv/tokenizer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/encoding.h"

namespace limno::csv {
namespace {

constexpr std::size_t max_padded_cells = std::size_t{1} << 26U;

bool is_blank_byte(char c) { return static_cast<unsigned char>(c) <= ' '; }

void mark_line(std::vector<LineMark>& marks, std::size_t row, std::uint64_t line) {
  if (marks.empty() || marks.back().line + (row - marks.back().row) != line) marks.push_back({row, line});
}

}  // namespace

void Sightings::add(std::uint64_t line) {
  if (count++ < kept) first_lines.push_back(line);
}

void Sightings::add(const Sightings& later, std::uint64_t first_line) {
  for (const std::uint64_t line : later.first_lines) add(first_line + line);
  count += later.count - later.first_lines.size();
}

void Findings::add(Findings later) {
  for (const LineMark mark : later.marks) mark_line(marks, rows + mark.row, lines + mark.line);
  for (BrokenRow& row : later.broken) {
    row.line += lines;
    broken.push_back(std::move(row));
  }
  for (const auto kind : {&Findings::blank_rows, &Findings::short_rows, &Findings::stray_quotes, &Findings::bare_quotes,
                          &Findings::odd_trailing_separators}) {
    (this->*kind).add(later.*kind, lines);
  }
  rows += later.rows;
  lines += later.lines;
}

Findings Tokenizer::split(std::span<char> text, const Dialect& dialect, Shape shape, bool check_utf8) {
  dialect_ = dialect;
  shape_ = shape;
  Findings findings;
  in_text_ = !check_utf8 && split_regular(text, findings);
  if (!in_text_) split_carefully({text.data(), text.size()}, check_utf8, findings);
  rows_ = findings.rows;
  return findings;
}

bool Tokenizer::split_regular(std::span<char> text, Findings& findings) {
  scan_ = scan_vectors({text.data(), text.size()}, dialect_, &places_);
  bytes_ = text.data();
  ends_ = places_.data();
  stride_ = shape_.fields;
  const std::size_t rows = scan_.records;
  if (!scan_.regular || scan_.end != text.size() || places_.size() - 1 != rows * stride_) return false;
  for (std::size_t row = 0; row < rows; ++row) {
    if (!is_full_row(ends_ + row * stride_)) return false;
  }

  findings.rows = rows;
  findings.marks.push_back({});
  if (!scan_.has_quoted_line_ends) findings.lines = rows;
  for (std::size_t row = 0; scan_.has_quoted_line_ends && row < rows; ++row) {
    mark_line(findings.marks, row, findings.lines);
    findings.lines += count_line_ends({bytes_ + (ends_[row * stride_] + 1), bytes_ + ends_[(row + 1) * stride_] + 1});
  }
  return true;
}

bool Tokenizer::is_full_row(const std::uint32_t* ends) const {
  const char* const first = bytes_ + (ends[0] + 1);
  const char* const last = bytes_ + ends[stride_];
  const auto is_filler = [this](char c) { return c == dialect_.delimiter || is_blank_byte(c); };
  if (*last == dialect_.delimiter || (is_filler(*first) && std::all_of(first, last, is_filler))) return false;
  return stride_ == shape_.columns ||
         std::all_of(static_cast<const char*>(bytes_) + ends[shape_.columns], last, is_filler);
}

void Tokenizer::split_carefully(std::string_view text, bool check_utf8, Findings& findings) {
  fields_.truncate(0);
  for (std::size_t start = 0; start < text.size() && !findings.too_sparse;) {
    const Record record = scan_record(text, start, true, dialect_, fields_);
    const std::string_view own = text.substr(start, record.end - start);
    add_record(record, own, check_utf8, findings);
    fields_.truncate(findings.rows * shape_.columns);
    findings.lines += record.quoted ? count_line_ends(own) : 1;
    start = record.end;
    findings.too_sparse = fields_.size() > text.size() + max_padded_cells;
  }
  bytes_ = fields_.bytes();
  ends_ = fields_.ends();
  stride_ = shape_.columns;
  scan_ = {.has_outer_spaces = true};
}

void Tokenizer::add_record(const Record& record, std::string_view text, bool check_utf8, Findings& findings) {
  const std::size_t first = findings.rows * shape_.columns;
  const std::size_t count = fields_.size() - first;
  const std::uint64_t line = findings.lines;
  if (record.blank && !(dialect_.keeps_blank_rows && count == shape_.columns)) {
    findings.blank_rows.add(line);
    return;
  }
  std::size_t filled = count;
  while (filled > shape_.columns && std::ranges::all_of(fields_[first + filled - 1], is_blank_byte)) --filled;

  std::string cause;
  if (record.status == Record::Status::unclosed) {
    cause = unclosed_quote_cause;
  } else if (filled > shape_.columns) {
    cause = fmt::format("{} fields for {}", count, counted(shape_.columns, "column"));
  } else if (check_utf8 && !is_utf8(text)) {
    cause = "bytes that are not UTF-8";
  }
  if (!cause.empty()) {
    while (!text.empty() && is_line_end(text.back())) text.remove_suffix(1);
    findings.broken.push_back({.line = line, .cause = std::move(cause), .text = std::string(text)});
    return;
  }

  if (count > shape_.fields) findings.odd_trailing_separators.add(line);
  if (count < shape_.columns) findings.short_rows.add(line);
  if (record.stray_quote) findings.stray_quotes.add(line);
  if (record.bare_quote) findings.bare_quotes.add(line);
  for (std::size_t column = count; column < shape_.columns; ++column) fields_.end_field();
  mark_line(findings.marks, findings.rows++, line);
}

TextRow Tokenizer::row(std::size_t index) const {
  TextRow cells;
  const std::uint32_t* const ends = ends_ + index * stride_;
  for (std::size_t column = 0; column < shape_.columns; ++column) {
    std::string_view cell = trimmed({bytes_ + (ends[column] + 1), bytes_ + ends[column + 1]});
    if (scan_.has_quotes && !cell.empty() && cell[0] == dialect_.quote) cell = cell.substr(1, cell.size() - 2);
    cells.emplace_back(cell);
  }
  return cells;
}

std::string_view Tokenizer::unquoted(std::string_view cell) {
  const char quote = cell[0];
  cell = cell.substr(1, cell.size() - 2);
  if (!scan_.has_doubled_quotes || cell.find(quote) == std::string_view::npos) return cell;
  char* const start = bytes_ + (cell.data() - bytes_);
  char* out = start;
  for (std::size_t at = 0; at < cell.size(); ++at) {
    const char c = cell[at];
    *out++ = c;
    if (c == quote) ++at;
  }
  return {start, out};
}

std::span<const std::string_view> Tokenizer::cells(std::size_t column, bool& was_trimmed) {
  cells_.resize(rows_);
  const std::span<std::string_view> cells = cells_;
  const char* const bytes = bytes_;
  const std::size_t stride = stride_;
  const std::uint32_t* ends = ends_ + column;
  // The last field's end is that of the line, which may be the second byte of a CR LF.
  const bool may_end_in_return = in_text_ && column + 1 == stride;
  for (std::string_view& cell : cells) {
    cell = {bytes + (ends[0] + 1), ends[1] - ends[0] - 1};
    if (may_end_in_return && cell.ends_with('\r')) cell.remove_suffix(1);
    ends += stride;
  }
  if (!scan_.has_quotes && !(dialect_.trim && scan_.has_outer_spaces)) return cells;

  const char quote = dialect_.quote.value_or('\0');
  const bool has_quotes = scan_.has_quotes;
  const bool trim = dialect_.trim;
  for (std::string_view& cell : cells) {
    if (cell.empty()) continue;
    if (cell[0] == quote && has_quotes) cell = unquoted(cell);
    if (!trim || cell.empty() || (!is_blank_byte(cell.front()) && !is_blank_byte(cell.back()))) continue;
    const std::string_view inner = trimmed(cell);
    was_trimmed = was_trimmed || inner.size() != cell.size();
    cell = inner;
  }
  return cells;
}

}  // namespace limno::csv
