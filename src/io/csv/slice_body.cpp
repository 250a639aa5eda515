#include "io/csv/slice_body.h"

#include <algorithm>

#include "io/csv/chunk_reader.h"

namespace limno::csv {
namespace {

// Read from within a quoted field, what follows soon has a misplaced quote or too few fields.
bool looks_like_record_start(std::string_view text, std::size_t start, const Layout& layout) {
  constexpr std::size_t enough_records = 16;
  Fields fields;
  for (std::size_t seen = 0; seen < enough_records && start < text.size(); ++seen) {
    fields.truncate(0);
    const Record record = scan_record(text, start, false, layout.dialect, fields);
    if (record.status == Record::Status::incomplete) return seen > 0;
    if (record.status != Record::Status::whole || record.bare_quote || record.stray_quote) return false;
    if (!record.blank && fields.size() != layout.shape.fields) return false;
    start = record.end;
  }
  return true;
}

// It lies before the next slice's, or is the same.
std::uint64_t record_start_of(const File& file, const Layout& layout, Slice slice) {
  const std::uint64_t line = line_start_of(file, slice);
  if (slice.index == 0 || !layout.dialect.quote) return line;
  Buffer<char> bytes(std::size_t{1} << 18U);
  const std::string_view text = whole_lines({bytes.data(), file.read_at(line, bytes)});
  const std::uint64_t limit = slice.next().start_in(file.size());
  constexpr std::size_t most_tries = 1000;
  std::size_t start = 0;
  for (std::size_t tries = 0; tries < most_tries && start < text.size() && line + start < limit; ++tries) {
    if (looks_like_record_start(text, start, layout)) return line + start;
    start = past_line_end(text, start);
  }
  return line;
}

}  // namespace

FilePtr slice_of_body(const FilePtr& file, const Layout& layout, Slice slice) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string head(byte_order_mark.size(), '\0');
  file->read_at(0, head);
  const std::uint64_t body = std::min(layout.body_start + (head == byte_order_mark ? head.size() : 0), file->size());
  const FilePtr rows = bytes_of_file(file, body, file->size());
  return bytes_of_file(rows, record_start_of(*rows, layout, slice), record_start_of(*rows, layout, slice.next()));
}

}  // namespace limno::csv
