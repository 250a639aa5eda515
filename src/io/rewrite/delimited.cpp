#include <algorithm>

#include "io/csv/chunk_reader.h"
#include "io/csv/layout.h"
#include "io/rewrite/splices.h"
#include "table/clean_text.h"

namespace limno::rewrite {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 20U;

// What stands around a value in its field. A blank one is all `before`.
struct Padding {
  std::string_view before, inner, after;
};

Padding padding_of(std::string_view text, bool trim) {
  if (!trim) return {.inner = text};
  const std::size_t begin = std::min(text.find_first_not_of(" \t"), text.size());
  const std::size_t end = std::max(text.find_last_not_of(" \t") + 1, begin);
  return {text.substr(0, begin), text.substr(begin, end - begin), text.substr(end)};
}

// `text` as a field, with the quotes and padding of the field `old`. Nothing if the dialect has no way to write it.
std::optional<std::string> field_like(std::string_view old, std::string_view text, const csv::Dialect& dialect,
                                      bool must_quote) {
  const Padding outer = padding_of(old, dialect.trim);
  const bool was_quoted =
      outer.inner.size() > 1 && outer.inner.front() == dialect.quote && outer.inner.back() == dialect.quote;
  const Padding inner =
      was_quoted ? padding_of(outer.inner.substr(1, outer.inner.size() - 2), dialect.trim) : Padding();
  const auto is_special = [&](char c) { return c == dialect.delimiter || c == dialect.quote || csv::is_line_end(c); };
  const bool quoted = dialect.quote && (was_quoted || must_quote || std::ranges::any_of(text, is_special));

  std::string field(outer.before);
  if (quoted) field.append(1, *dialect.quote).append(inner.before);
  for (const char c : text) {
    if (!quoted && (csv::is_line_end(c) || (c == dialect.delimiter && !dialect.escape))) return std::nullopt;
    if (c == dialect.quote || c == dialect.escape || (!quoted && c == dialect.delimiter)) {
      field += dialect.escape.value_or(c);
    }
    field += c;
  }
  if (quoted) field.append(inner.after).append(1, *dialect.quote);
  return field.append(outer.after);
}

class DelimitedEditor {
 public:
  explicit DelimitedEditor(const FileJob& job) : job_(job), splices_(job, encoding_of(job)) {}

  bool run() && {
    const StreamPtr stream = decoded_stream(job_.input, splices_.encoding());
    std::vector<SourceNote> told_already;
    layout_ = csv::read_layout(*stream, job_.input.name(), job_.request.spec, told_already);
    csv::ChunkReader reader(std::string_view(layout_.head).substr(layout_.body_start), *stream, layout_.dialect,
                            chunk_bytes);
    Buffer<char> chunk;
    std::uint64_t line = layout_.body_line;
    std::span<Edit* const> edits = append_new_rows();
    for (offset_ = layout_.body_start; !edits.empty(); offset_ += text_.size()) {
      job_.request.context.check_cancelled();
      if (!reader.next(chunk)) refuse_changed(job_.input.name());
      text_ = {chunk.data(), chunk.size()};
      for (std::size_t at = 0; at < text_.size() && !edits.empty(); at = csv::past_line_end(text_, at), ++line) {
        if (line == line_of(*edits.front())) edit_record(at, take_row(edits));
      }
    }
    return splices_.write();
  }

 private:
  // Returns the edits of the other rows.
  std::span<Edit* const> append_new_rows() {
    const std::size_t end = job_.first_row() + job_.rows(), first = end - job_.new_rows;
    const auto middle = std::ranges::lower_bound(job_.edits, first, {}, &Edit::row);
    std::span<Edit* const> edits(middle, job_.edits.end());
    for (RowId row = first; row < end; ++row) {
      job_.request.context.check_cancelled();
      append_row(row, !edits.empty() && edits.front()->row == row ? take_row(edits) : edits.first(0));
    }
    return {job_.edits.begin(), middle};
  }

  void append_row(RowId row, std::span<Edit* const> edits) {
    if (!edits.empty() && !edits.front()->column) return;
    std::vector<std::string> fields(std::max(layout_.names.size(), job_.request.spec.column_names.size()));
    for (ColumnId id = 0; id < job_.table().columns.size(); ++id) {
      const auto edited = std::ranges::find(edits, std::optional(id), &Edit::column);
      Edit cell{row, id, edited != edits.end() ? (*edited)->text : job_.table().columns[id]->spelling(row)};
      if (cell.text.empty() && fields.size() > 1) continue;
      const auto place = job_.find_column(cell, layout_.names);
      const auto text = field_like("", cell.text, layout_.dialect, cell.text.empty());
      if (!place || !text || !splices_.can_hold(cell))
        throw NotRewritable(job_.input.name() + " cannot hold a row that was inserted");
      fields[*place] = *text;
    }
    std::string line;
    for (const std::string& field : fields) line.append(field).push_back(layout_.dialect.delimiter);
    line.pop_back();
    splices_.append_line(std::move(line));
  }

  std::uint64_t line_of(const Edit& edit) {
    if (&edit != located_) line_ = job_.table().origins.line(edit.row).value_or(0);
    located_ = &edit;
    return line_;
  }

  void edit_record(std::size_t start, std::span<Edit* const> edits) {
    fields_.truncate(0);
    ends_.clear();
    const csv::Record record = csv::scan_record(text_, start, true, layout_.dialect, fields_, &ends_);
    if (record.status != csv::Record::Status::whole) refuse_changed(job_.input.name());
    if (!edits.front()->column) return splices_.replace(offset_ + start, offset_ + record.end, {});

    std::vector<std::pair<std::size_t, Edit*>> placed;
    for (Edit* edit : edits) {
      if (const auto field = job_.find_column(*edit, layout_.names)) placed.emplace_back(*field, edit);
    }
    std::ranges::sort(placed);
    std::size_t width = ends_.size();
    for (const auto& [field, edit] : placed) {
      const bool present = field < ends_.size();
      if (present) check_unchanged(*edit, fields_[field]);
      const std::size_t end = present ? ends_[field] : ends_.back();
      const std::size_t begin = !present ? end : field == 0 ? start : ends_[field - 1] + 1;
      // Without quotes, a row whose only field is empty would be a blank line.
      const bool must_quote = edit->text.empty() && width == 1;
      auto text = field_like(text_.substr(begin, end - begin), edit->text, layout_.dialect, must_quote);
      if (!text) edit->refusal = "the new value needs quotes, and the file has none";
      if (!text || !splices_.can_hold(*edit)) continue;
      if (!present) text->insert(0, field + 1 - std::exchange(width, field + 1), layout_.dialect.delimiter);
      splices_.replace(offset_ + begin, offset_ + end, *std::move(text));
    }
  }

  void check_unchanged(const Edit& edit, std::string_view field) const {
    const Column& column = *job_.table().columns[*edit.column];
    if (column.state(edit.row) == State::null || clean_text(field) == clean_text(column.spelling(edit.row))) return;
    refuse_changed(job_.input.name());
  }

  const FileJob& job_;
  Splices splices_;
  csv::Layout layout_;
  std::string_view text_;     // a chunk
  std::uint64_t offset_ = 0;  // of `text_`
  csv::Fields fields_;
  std::vector<std::size_t> ends_;
  const Edit* located_ = nullptr;
  std::uint64_t line_ = 0;  // of `located_`
};

}  // namespace

bool rewrite_delimited(const FileJob& job) { return DelimitedEditor(job).run(); }

}  // namespace limno::rewrite
