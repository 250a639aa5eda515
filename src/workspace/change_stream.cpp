#include <fmt/format.h>

#include "base/text.h"
#include "io/line_feed.h"
#include "table/ascii.h"
#include "workspace/event_rows.h"
#include "workspace/widen.h"

namespace limno {

struct ChangeStream::State {
  struct BadLine {
    std::uint64_t line = 0;
    Diagnostic error;
  };

  State(const std::string& location, const Context& job) : feed(location, job), context(job) {}

  using Gathered = std::map<std::string, EventRows>;

  std::string place(std::uint64_t line) const { return fmt::format("{}:{}", feed.name(), line); }

  // Whether the line was an event.
  bool gather(std::string_view text, std::uint64_t line, const Workspace& workspace, Gathered& gathered) {
    const std::optional<ChangeEvent> event = parser.parse(text);
    if (!event) return false;
    const Workspace::Source* source = find_source(workspace, event->source);
    for (const Workspace::Source& other : workspace.sources()) {
      // A source that reads a database's table goes by that name too.
      const std::string table = other.spec.options.table.value_or("");
      if (source == nullptr && !table.empty() && table.substr(table.rfind('.') + 1) == event->source) source = &other;
    }
    if (source == nullptr) {
      const Diagnostic error = unknown_source_error(workspace, "", event->source);
      throw BadEvent(error.message.substr(2), error.hint);
    }
    gathered.try_emplace(source->name, workspace, *source, feed.name(), parser).first->second.add(*event, line);
    return true;
  }

  // Fills `batch` from the lines before `end`, unless one of them is bad.
  std::optional<BadLine> read(std::string_view text, std::uint64_t end, Workspace& workspace, ChangeBatch& batch) {
    batch = {.first_line = lines + 1, .last_line = lines};
    if (lines == 0) ascii::consume(text, "\xEF\xBB\xBF");
    Gathered gathered;
    while (!text.empty() && batch.last_line + 1 < end) {
      context.check_cancelled();
      const std::size_t size = text.find('\n');
      const std::uint64_t line = ++batch.last_line;
      try {
        batch.events += gather(trimmed(text.substr(0, size)), line, workspace, gathered) ? 1 : 0;
      } catch (const BadEvent& bad) {
        return BadLine{line, {.code = "bad-change", .message = place(line) + ": " + bad.what(), .hint = bad.hint()}};
      }
      text.remove_prefix(size + 1);
    }
    std::map<std::string, EditList> lists;
    for (auto& [name, rows] : gathered) lists[name] = std::move(rows).finish(workspace, context);
    batch.changes.resize(workspace.sources().size());
    for (const auto& [name, list] : lists) {
      const Workspace::Source& source = *find_source(workspace, name);
      FoldedEdits folded = fold_edits(workspace, source, list, context);
      if (folded.refused) {
        const RowId row = list.edits[folded.refused->edit].row;
        return BadLine{list.tables[0]->origins.line(row).value_or(0), std::move(folded.refused->error)};
      }
      batch.changes[source.relation] = std::move(folded.change);
    }
    return std::nullopt;
  }

  LineFeed feed;
  const Context& context;
  EventParser parser;
  std::uint64_t lines = 0;  // that were given
  std::optional<BadLine> stop;
};

ChangeStream::ChangeStream(const std::string& location, const Context& context)
    : state_(std::make_unique<State>(location, context)) {}

ChangeStream::~ChangeStream() = default;

bool ChangeStream::is_file() const { return state_->feed.is_file(); }

std::optional<ChangeBatch> ChangeStream::next(Workspace& workspace) {
  State& state = *state_;
  while (!state.stop) {
    const Buffer<char> text = state.feed.next();
    if (text.empty()) return std::nullopt;
    ChangeBatch batch;
    // Each failure is at an earlier line than the last, so this ends at the first bad one.
    while (auto bad =
               state.read({text.data(), text.size()}, state.stop ? state.stop->line : UINT64_MAX, workspace, batch))
      state.stop = std::move(bad);
    state.lines = batch.last_line;
    if (batch.events > 0 && !(state.stop && is_file())) return batch;
  }
  throw Error(state.stop->error);
}

}  // namespace limno
