#include "io/json/json_records.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "io/record_table.h"
#include "table/ascii.h"

namespace limno {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

class RecordFinder {
 public:
  RecordFinder(std::string_view text, const std::string& file, const ReadRequest& request,
               std::vector<SourceNote>& notes)
      : text_(text), file_(file), request_(request), notes_(notes), lines_(text) {}

  Buffer<JsonRecord> find(bool lines) && {
    const std::size_t start = skip_space(0);
    const std::string_view first_line = trimmed(text_.substr(start, text_.find_first_of("\r\n", start) - start));
    if (at(start) == '[' && (!lines || at(skip_space(start + 1)) == '{' || is_last(end_of_value(start)))) {
      add_arrays(start);
    } else if (at(start) != '{') {
      if (!lines) fail(start, "JSON records start with [ or {", "if the file is in another format, set `format`");
      add_lines();
    } else if (const std::size_t end = end_of_value(start); is_last(end) && (!lines || request_.options.table)) {
      add_wrapped(start, end);
    } else if (first_line == "{" || (end != nowhere && end - start > first_line.size() && !lines)) {
      add_sequence(start);
    } else {
      add_lines();
    }
    if (request_.options.table && !unwrapped_) {
      fail(start, "`table` names a member of an object, and the file is not a single object", "leave `table` out");
    }
    return std::move(records_);
  }

 private:
  struct List {
    std::string path;
    std::size_t start = 0;
  };
  struct Members {
    std::vector<List> lists;  // of objects
    std::vector<List> empty_lists;
    std::size_t scalars = 0, containers = 0;
  };

  char at(std::size_t place) const { return place < text_.size() ? text_[place] : '\0'; }
  bool is_last(std::size_t end) const { return end != nowhere && skip_space(end) == text_.size(); }

  std::size_t skip_space(std::size_t place) const {
    while (ascii::is_space(at(place))) ++place;
    return place;
  }

  std::size_t end_of_string(std::size_t place) const {
    for (++place; place < text_.size(); ++place) {
      if (text_[place] == '"') return place + 1;
      if (text_[place] == '\\') ++place;
    }
    return nowhere;
  }

  std::size_t end_of_value(std::size_t place) const {
    if (at(place) == '"') return end_of_string(place);
    if (at(place) != '{' && at(place) != '[') return text_.find_first_of(",]} \t\r\n", place);
    // Quotes are too many to branch on. This one test lets through only brackets, backslashes and bars.
    const auto may_matter = [](char c) { return static_cast<unsigned char>((c | 0x20) - '{') <= 2; };
    for (std::size_t depth = 0, quotes = 0; place < text_.size(); ++place) {
      const char c = text_[place];
      quotes += c == '"' ? 1 : 0;
      if (!may_matter(c)) continue;
      if (quotes % 2 == 1) {
        place += c == '\\' ? 1 : 0;
      } else if (c == '{' || c == '[') {
        ++depth;
      } else if ((c == '}' || c == ']') && --depth == 0) {
        return place + 1;
      }
    }
    return nowhere;
  }

  std::size_t end_of_whole_value(std::size_t place) const {
    const std::size_t end = end_of_value(place);
    if (end == nowhere) {
      fail(place, "the value that starts here never ends", "the file may be cut short, or lack a quote or a bracket");
    }
    if (end == place) fail(place, "a value is missing", "mend the file's JSON");
    return end;
  }

  // From the end of an item to the next item, or to the closing bracket.
  std::size_t next_item(std::size_t place, char closer) const {
    place = skip_space(place);
    if (at(place) == closer) return place;
    if (place == text_.size())
      fail(place, fmt::format("the closing {} is missing", closer), "the file may be cut short");
    if (at(place) != ',') fail(place, fmt::format("expected a comma or {}", closer), "mend the file's JSON");
    place = skip_space(place + 1);
    if (at(place) == closer && request_.options.strict)
      fail(place, "a comma has nothing after it", "leave `strict` out");
    return place;
  }

  void add(std::size_t begin, std::size_t end, std::uint64_t line) {
    if (records_.size() % morsel_rows == 0) request_.context.check_cancelled();
    records_.push_back({begin, end, line});
  }

  std::size_t add_array(std::size_t place) {
    for (place = skip_space(place + 1); at(place) != ']';) {
      const std::size_t end = end_of_whole_value(place);
      add(place, end, lines_.line_at(place));
      place = next_item(end, ']');
    }
    return place + 1;
  }

  // Pages of an export are often joined end to end.
  void add_arrays(std::size_t place) {
    do {
      place = skip_space(add_array(place));
    } while (at(place) == '[' && !request_.options.strict);
    if (place < text_.size()) fail(place, "there is more after the array's end", "mend the file's JSON");
  }

  void add_sequence(std::size_t place) {
    while (place < text_.size()) {
      const std::size_t end = end_of_whole_value(place);
      add(place, end, lines_.line_at(place));
      place = skip_space(end);
      if (at(place) == ',' && !request_.options.strict) place = skip_space(place + 1);
    }
  }

  void add_lines() {
    std::uint64_t number = 1;
    for (std::size_t place = 0; place < text_.size(); ++number) {
      const std::size_t end = std::min(text_.find(lines_.line_end(), place), text_.size());
      std::string_view line = trimmed(text_.substr(place, end - place));
      if (line.ends_with(',') && !request_.options.strict) line.remove_suffix(1);
      if (!line.empty()) add(line.data() - text_.data(), line.data() - text_.data() + line.size(), number);
      place = end + 1;
    }
  }

  void survey(std::size_t place, const std::string& prefix, std::size_t depth, Members& members) const {
    constexpr std::size_t deepest_wrapper = 8;
    for (place = skip_space(place + 1); at(place) != '}';) {
      if (at(place) != '"') fail(place, "expected a name in double quotes", "mend the file's JSON");
      const std::size_t key_end = end_of_whole_value(place);
      const std::string path = prefix + std::string(text_.substr(place + 1, key_end - place - 2));
      if (place = skip_space(key_end); at(place) != ':') fail(place, "expected a colon", "mend the file's JSON");
      place = skip_space(place + 1);
      const char first_item = at(place) == '[' ? at(skip_space(place + 1)) : '\0';
      if (first_item == '{' || first_item == '[') members.lists.push_back({path, place});
      if (first_item == ']') members.empty_lists.push_back({path, place});
      if (at(place) == '{' && depth < deepest_wrapper) survey(place, path + '.', depth + 1, members);
      if (depth == 0) ++(at(place) == '{' || at(place) == '[' ? members.containers : members.scalars);
      place = next_item(end_of_whole_value(place), '}');
    }
  }

  // An API's answer, such as {"count": 2, "results": […]}, or else a single record.
  void add_wrapped(std::size_t start, std::size_t end) {
    // A graph has room for all of it.
    if (request_.options.as_graph && !request_.options.table) return add(start, end, lines_.line_at(start));
    Members members;
    survey(start, {}, 0, members);
    const std::optional<std::string>& wanted = request_.options.table;
    std::vector<List>& lists = members.lists;
    if (lists.empty() || wanted) lists.insert(lists.end(), members.empty_lists.begin(), members.empty_lists.end());
    std::vector<std::string> paths;
    for (const List& list : std::span(lists).first(std::min<std::size_t>(lists.size(), 10))) paths.push_back(list.path);
    const std::string choose = fmt::format("choose one with `table = \"{}\"`", fmt::join(paths, "\"` or `table = \""));
    const std::string as_one_row = "`format = \"jsonl\"` reads the object as one row";

    if (wanted) std::erase_if(lists, [&](const List& list) { return list.path != *wanted; });
    if (lists.size() == 1) {
      unwrapped_ = true;
      add_array(lists.front().start);
      if (!wanted) note(fmt::format("the rows are the items of \"{}\"; {}", lists.front().path, as_one_row));
    } else if (wanted) {
      fail(start, fmt::format("there is no list of records at \"{}\"", *wanted),
           paths.empty() ? "leave `table` out" : choose);
    } else if (!lists.empty()) {
      fail(start, "the object holds several lists of records", choose + "; " + as_one_row);
    } else if (members.scalars == 0 && members.containers > 0) {
      fail(start, "the file is one object of columns or of keyed records, and not a list of records",
           "save it as a list of objects (in pandas, orient=\"records\"); " + as_one_row);
    } else {
      add(start, end, lines_.line_at(start));
    }
  }

  void note(const std::string& text) { notes_.push_back({.text = file_ + ": " + text}); }

  [[noreturn]] void fail(std::size_t place, std::string_view cause, std::string hint) const {
    if (at(place) == '/') hint = "JSON has no comments, so remove them";
    throw Error({.code = "bad-json",
                 .message = fmt::format("{}:{}: {}", file_, LineCounter(text_).line_at(place), cause),
                 .hint = std::move(hint)});
  }

  std::string_view text_;
  const std::string& file_;
  const ReadRequest& request_;
  std::vector<SourceNote>& notes_;
  LineCounter lines_;
  Buffer<JsonRecord> records_;
  bool unwrapped_ = false;
};

}  // namespace

Buffer<JsonRecord> find_json_records(std::string_view text, bool lines, const std::string& file,
                                     const ReadRequest& request, std::vector<SourceNote>& notes) {
  if (trimmed(text).empty()) {
    throw Error({.code = "empty-file", .message = file + " is empty", .hint = "a JSON file with no rows holds []"});
  }
  return RecordFinder(text, file, request, notes).find(lines);
}

}  // namespace limno
