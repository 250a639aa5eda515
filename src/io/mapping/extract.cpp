#include "io/mapping/extract.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "io/csv/chunk_reader.h"
#include "io/csv/layout.h"
#include "io/encoding.h"

namespace limno {
namespace {

// Whether it starts with flags such as (?m) or (?is).
bool spans_lines(std::string_view pattern) {
  if (!pattern.starts_with("(?")) return false;
  const std::string_view flags = pattern.substr(2, pattern.find_first_not_of("imsU", 2) - 2);
  return flags.find_first_of("ms") != std::string_view::npos && pattern.substr(2 + flags.size()).starts_with(')');
}

// Turns CRLF and CR into LF, so that no pattern need know how the file was saved.
std::string_view with_plain_line_ends(Buffer<char>& text) {
  std::size_t size = std::string_view(text.data(), text.size()).find('\r');
  if (size == std::string_view::npos) return {text.data(), text.size()};
  for (std::size_t at = size; at < text.size(); ++at) {
    if (text[at] == '\r' && at + 1 < text.size() && text[at + 1] == '\n') continue;
    text[size++] = text[at] == '\r' ? '\n' : text[at];
  }
  return {text.data(), size};
}

// What a stretch of lines gave. Its rows and lines count from 0.
struct Piece {
  std::size_t number = 0;
  csv::Findings findings;
  std::vector<std::vector<Segment>> segments;  // for each wanted column
};

struct Capture {
  std::size_t group = 0;
  BlockColumn* column = nullptr;
};

// For one thread, with a pattern of its own, since threads that share one wait for its cache of states.
class Matcher {
 public:
  Matcher(const ReadRequest& request, std::span<const Capture> captures, CellScratch& scratch)
      : context_(request.context),
        regex_(*request.options.extract, RE2::Quiet),
        captures_(captures),
        scratch_(scratch),
        groups_(captures.empty() ? 1 : captures.back().group + 1),
        cells_(captures.size()) {}

  // `text` lies in a Buffer. Its first `skip` lines are passed over.
  Piece match_lines(std::string_view text, std::size_t skip, bool check_utf8) {
    start(text, skip);
    while (!rest_.empty()) {
      const std::string_view line = first_line();
      if (check_utf8 && !is_utf8(line)) {
        add_broken(printable(line), "it has bytes that are not UTF-8");
      } else if (!trimmed(line).empty() && match(line, 0)) {
        add_row();
      } else {
        add_unmatched(line);
      }
      next_line();
    }
    return finish();
  }

  Piece match_whole(std::string_view text, std::size_t skip) {
    start(text, skip);
    text = rest_;
    const char* covered = text.data();  // the end of the last match
    const auto pass_lines_before = [&](const char* place) {
      while (!rest_.empty() && first_line().data() + first_line().size() < place) {
        if (rest_.data() >= covered) add_unmatched(first_line());
        next_line();
      }
    };
    for (std::size_t at = 0; at < text.size() && match(text, at);) {
      context_.check_cancelled();
      const std::string_view found = groups_[0];
      at = found.data() + std::max<std::size_t>(found.size(), 1) - text.data();
      // Line ends alone say nothing, and one at the start does not belong to the line that it ends.
      const std::size_t lead = found.find_first_not_of('\n');
      if (lead == std::string_view::npos) continue;
      pass_lines_before(found.data() + lead);
      add_row();
      covered = found.data() + found.size();
    }
    pass_lines_before(text.data() + text.size() + 1);
    return finish();
  }

 private:
  void start(std::string_view text, std::size_t skip) {
    piece_ = {.segments = std::vector<std::vector<Segment>>(captures_.size())};
    rest_ = text;
    find_line_end();
    while (piece_.findings.lines < skip && !rest_.empty()) next_line();
  }

  Piece finish() {
    store_cells();
    return std::move(piece_);
  }

  void find_line_end() { line_size_ = std::min(rest_.find('\n'), rest_.size()); }
  std::string_view first_line() const { return rest_.substr(0, line_size_); }
  void next_line() {
    rest_.remove_prefix(std::min(line_size_ + 1, rest_.size()));
    find_line_end();
    ++piece_.findings.lines;
  }

  bool match(std::string_view text, std::size_t from) {
    return regex_.Match(text, from, text.size(), RE2::UNANCHORED, groups_.data(), static_cast<int>(groups_.size()));
  }

  void add_row() {
    csv::Findings& findings = piece_.findings;
    const bool follows = !findings.marks.empty() &&
                         findings.marks.back().line + (findings.rows - findings.marks.back().row) == findings.lines;
    if (!follows) findings.marks.push_back({findings.rows, findings.lines});
    for (std::size_t i = 0; i < captures_.size(); ++i) {
      // Even an empty cell must have bytes after it.
      const std::string_view cell = groups_[captures_[i].group];
      cells_[i].push_back(cell.empty() ? groups_[0].substr(0, 0) : cell);
    }
    if (++findings.rows % morsel_rows == 0) store_cells();
  }

  void store_cells() {
    for (std::size_t i = 0; i < captures_.size() && !cells_[i].empty(); ++i) {
      piece_.segments[i].push_back(captures_[i].column->store->add(cells_[i], scratch_));
      cells_[i].clear();
    }
  }

  void add_unmatched(std::string_view line) {
    if (!trimmed(line).empty()) add_broken(std::string(line), "`extract` does not match it");
  }
  void add_broken(std::string text, const char* cause) {
    piece_.findings.broken.push_back({.line = piece_.findings.lines, .cause = cause, .text = std::move(text)});
  }

  const Context& context_;
  RE2 regex_;
  std::span<const Capture> captures_;
  CellScratch& scratch_;
  std::vector<std::string_view> groups_;
  std::vector<std::vector<std::string_view>> cells_;
  std::string_view rest_;
  std::size_t line_size_ = 0;
  Piece piece_;
};

class Extraction {
 public:
  Extraction(const Input& input, ColumnSet& columns, std::span<csv::Workspace> workspaces)
      : input_(input), request_(columns.request()), workspaces_(workspaces), file_{.name = input.name()} {
    const RE2 regex(*request_.options.extract, RE2::Quiet);
    std::vector<std::string> names;
    for (const auto& [group, name] : regex.CapturingGroupNames()) names.push_back(name);
    Block& block = file_.blocks.emplace_back(Block{.columns = columns.enrol(names, file_.name)});
    BlockColumn* column = block.columns.data();
    for (const auto& [group, name] : regex.CapturingGroupNames()) {
      if (column->store != nullptr) captures_.push_back({static_cast<std::size_t>(group), column});
      ++column;
    }
  }

  LoadedFile run() && {
    if (spans_lines(*request_.options.extract)) {
      Buffer<char> text = read_text(input_, request_.spec, request_.context, file_.notes);
      pieces_.push_back(Matcher(request_, captures_, workspaces_[0].cells)
                            .match_whole(with_plain_line_ends(text), request_.options.skip.value_or(0)));
    } else if (!match_lines(evident_encoding(input_, request_.spec, file_.notes))) {
      match_lines(guess_encoding(input_, request_.context, file_.notes));
    }
    join_pieces();
    return std::move(file_);
  }

 private:
  // False if no encoding is given and the text proves not to be UTF-8.
  bool match_lines(const std::optional<Encoding>& encoding) {
    const StreamPtr stream = decoded_stream(input_, encoding.value_or(Encoding()));
    csv::ChunkReader reader({}, *stream, {.quote = std::nullopt}, csv::usual_chunk_bytes);
    std::atomic<bool> misread = false;
    std::mutex mutex;
    // False when there is no more to do.
    const auto match_chunk = [&](Matcher& matcher, Buffer<char>& bytes, std::size_t skip) {
      const std::optional<std::size_t> number = reader.next(bytes);
      if (!number) return false;
      request_.context.check_cancelled();
      const std::string_view text = with_plain_line_ends(bytes);
      const bool valid = is_utf8(text);
      if (!valid && !encoding) misread = true;
      if (misread) return false;
      Piece piece = matcher.match_lines(text, skip, !valid);
      piece.number = *number;
      const std::scoped_lock lock(mutex);
      pieces_.push_back(std::move(piece));
      return true;
    };

    pieces_.clear();
    for (std::size_t skip = request_.options.skip.value_or(0); skip > 0;) {
      Matcher matcher(request_, captures_, workspaces_[0].cells);
      if (!match_chunk(matcher, workspaces_[0].text, skip)) break;
      skip -= std::min(skip, pieces_.back().findings.lines);
    }
    parallel_for(request_.context, workspaces_.size(), [&](std::size_t task, unsigned) {
      Matcher matcher(request_, captures_, workspaces_[task].cells);
      while (match_chunk(matcher, workspaces_[task].text, 0)) {
      }
    });
    met_overlong_line_ = reader.met_overlong_row();
    return !misread;
  }

  void join_pieces() {
    std::ranges::sort(pieces_, {}, &Piece::number);
    csv::Findings findings{.lines = 1};
    for (Piece& piece : pieces_) {
      findings.add(std::move(piece.findings));
      for (std::size_t i = 0; i < captures_.size(); ++i) {
        std::ranges::move(piece.segments[i], std::back_inserter(captures_[i].column->segments));
      }
    }
    if (met_overlong_line_) csv::refuse_overlong_row(file_.name, findings.lines);
    if (findings.rows == 0 && !findings.broken.empty()) {
      const bool by_line = !spans_lines(*request_.options.extract);
      file_.notes.push_back(
          {.text = fmt::format("{}: `extract` matches nothing in it{}", file_.name,
                               by_line ? "; to match across lines, start the pattern with (?m)" : "")});
    }
    file_.blocks[0].rows = findings.rows;
    file_.blocks[0].marks = std::move(findings.marks);
    file_.broken = std::move(findings.broken);
    for (BrokenRow& row : file_.broken) row.file = file_.name;
    if (request_.options.strict && !file_.broken.empty()) {
      throw Error({.code = "unmatched-line",
                   .message = fmt::format("{}:{}: {}", file_.name, file_.broken[0].line, file_.broken[0].cause),
                   .hint = "mend the line or the pattern, or leave `strict` out"});
    }
  }

  const Input& input_;
  const ReadRequest& request_;
  std::span<csv::Workspace> workspaces_;
  LoadedFile file_;
  std::vector<Capture> captures_;
  std::vector<Piece> pieces_;
  bool met_overlong_line_ = false;
};

}  // namespace

LoadedFile read_extracted(const Input& input, ColumnSet& columns, std::span<csv::Workspace> workspaces) {
  return Extraction(input, columns, workspaces).run();
}

}  // namespace limno
