#include "io/csv/record_scanner.h"

#include <algorithm>

namespace limno::csv {
namespace {

class Scanner {
 public:
  Scanner(std::string_view text, std::size_t start, bool is_last, const Dialect& dialect, Fields& fields)
      : text_(text),
        at_(start),
        is_last_(is_last),
        dialect_(dialect),
        // Neither can be met before a line end stops the search.
        quote_(dialect.quote.value_or('\n')),
        escape_(dialect.escape.value_or('\n')),
        fields_(fields) {}

  Record run(std::vector<std::size_t>* ends) && {
    for (;; ++at_) {
      const std::size_t first = past_spaces(at_);
      if (dialect_.quote && text_[first] == quote_) {
        take_quoted(first);
      } else {
        take_unquoted();
      }
      fields_.end_field();
      if (ends != nullptr) ends->push_back(at_);
      if (record_.status != Record::Status::whole || text_[at_] != dialect_.delimiter) break;
    }
    record_.end = past_line_end(text_, at_);
    return record_;
  }

 private:
  bool ends_field(char c) const { return c == dialect_.delimiter || is_line_end(c); }

  std::size_t past_spaces(std::size_t at) const {
    while (dialect_.trim && (text_[at] == ' ' || text_[at] == '\t') && text_[at] != dialect_.delimiter) ++at;
    return at;
  }

  // Before any other character, as in \N, an escape stands for itself.
  bool is_escape(std::size_t at) const {
    if (!dialect_.escape || text_[at] != escape_) return false;
    const char next = text_[at + 1];
    return next == escape_ || next == dialect_.delimiter || next == dialect_.quote;
  }

  void take_unquoted() {
    std::size_t run = at_;
    for (; !ends_field(text_[at_]); ++at_) {
      const char c = text_[at_];
      record_.blank = record_.blank && static_cast<unsigned char>(c) <= ' ';
      record_.bare_quote = record_.bare_quote || c == quote_;
      if (c == escape_ && is_escape(at_)) {
        fields_.extend(text_.substr(run, at_ - run));
        run = ++at_;
      }
    }
    fields_.extend(text_.substr(run, at_ - run));
  }

  void take_quoted(std::size_t opening) {
    record_.blank = false;
    record_.quoted = true;
    const std::size_t limit = std::min(text_.size(), opening + max_row_bytes);
    std::size_t run = opening + 1;
    for (std::size_t at = run; at < limit; ++at) {
      if (text_[at] != quote_ && !is_escape(at)) continue;
      fields_.extend(text_.substr(run, at - run));
      if (text_[at] != quote_ || text_[at + 1] == quote_) {
        run = ++at;
      } else if (const std::size_t next = past_spaces(at + 1); ends_field(text_[next])) {
        at_ = next;
        return;
      } else {
        take_with_stray_quote(opening, at);
        return;
      }
    }
    at_ = opening;
    const bool may_close = !is_last_ && text_.size() < opening + max_row_bytes;
    record_.status = may_close ? Record::Status::incomplete : Record::Status::unclosed;
  }

  // On a later line the quote most likely opens another field, so this one was never closed. On the same line, the
  // field ends at the next delimiter and keeps its inner quotes.
  void take_with_stray_quote(std::size_t opening, std::size_t stray) {
    fields_.drop_extension();
    if (std::ranges::any_of(text_.substr(opening, stray - opening), is_line_end)) {
      at_ = opening;
      record_.status = Record::Status::unclosed;
      return;
    }
    record_.stray_quote = true;
    for (at_ = stray; !ends_field(text_[at_]);) ++at_;
    const std::string_view field = text_.substr(opening, at_ - opening);
    fields_.extend(field.back() == quote_ ? field.substr(1, field.size() - 2) : field);
  }

  std::string_view text_;
  std::size_t at_;
  bool is_last_;
  const Dialect& dialect_;
  char quote_, escape_;
  Fields& fields_;
  Record record_;
};

}  // namespace

Record scan_record(std::string_view text, std::size_t start, bool is_last, const Dialect& dialect, Fields& fields,
                   std::vector<std::size_t>* ends) {
  return Scanner(text, start, is_last, dialect, fields).run(ends);
}

std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    count += text[at] == '\n' || (text[at] == '\r' && (at + 1 == text.size() || text[at + 1] != '\n')) ? 1 : 0;
  }
  return count;
}

std::size_t past_line_end(std::string_view text, std::size_t from) {
  while (from < text.size() && !is_line_end(text[from])) ++from;
  return std::min(text.size(), from + (text.substr(from).starts_with("\r\n") ? 2 : 1));
}

}  // namespace limno::csv
