#include "api/labels.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/source.h"

namespace limno {
namespace {

constexpr std::string_view layout_hint = "each row has a left id, a right id, and 1 for a match or 0 for none";

// Finds rows by how their ids are written.
class IdIndex {
 public:
  IdIndex(const IdColumn& ids, const Context& context) : table_(ids.table) {
    for (RowId row = 0; row < ids.column->size; ++row) {
      context.check_cancelled();
      if (ids.column->state(row) == State::null) continue;
      const std::uint32_t code = ids_.intern(ids.column->spelling(row));
      if (code < rows_.size()) {
        rows_[code] = no_row;
      } else {
        rows_.push_back(row);
      }
    }
  }

  bool has(std::string_view id) const { return ids_.find(id).has_value(); }

  RowId row_of(const std::string& id, const std::string& place) const {
    const auto code = ids_.find(id);
    if (!code) {
      throw Error({.code = "unknown-id",
                   .message = fmt::format("{}: {} has no row with the id '{}'", place, table_, id),
                   .hint = fmt::format("check --id and the order of the tables; {}", layout_hint)});
    }
    if (rows_[*code] == no_row) {
      throw Error({.code = "ambiguous-id",
                   .message = fmt::format("{}: {} has several rows with the id '{}'", place, table_, id),
                   .hint = "name a column of unique values with --id"});
    }
    return rows_[*code];
  }

 private:
  std::string table_;
  DictionaryBuilder ids_;
  Buffer<RowId> rows_;  // for each id; no_row if it is that of several
};

struct PlacedLabel {
  trained::Label label;
  std::string place;
};

[[noreturn]] void refuse_labels(std::string message, std::string_view hint = layout_hint) {
  throw Error({.code = "bad-labels", .message = std::move(message), .hint = std::string(hint)});
}

TablePtr read_label_table(const std::filesystem::path& file, const IdIndex& left, const Context& context) {
  SourceSpec spec{.name = "labels", .location = file.string()};
  Source source = read_source(spec, {.all = true}, context);
  // What was taken for a header may be the first pair.
  if (!source.table->schema.empty() && left.has(source.table->schema.front().name)) {
    spec.options.header = 0;
    source = read_source(spec, {.all = true}, context);
  }
  if (!source.broken.empty())
    refuse_labels(fmt::format("{}:{}: {}", source.broken[0].file, source.broken[0].line, source.broken[0].cause));
  const std::size_t width = source.table->columns.size();
  if (width != 2 && width != 3) refuse_labels(fmt::format("{} has {}", file.string(), counted(width, "column")));
  return source.table;
}

bool is_match(const Table& table, RowId row, const std::string& place) {
  if (table.columns.size() == 2) return true;
  const std::string written = table.columns[2]->spelling(row), word = ascii_lower(written);
  if (word == "1" || word == "1.0" || word == "true") return true;
  if (word == "0" || word == "0.0" || word == "false") return false;
  refuse_labels(fmt::format("{}: the label '{}' is neither 0 nor 1", place, written));
}

std::vector<trained::Label> without_repeats(std::vector<PlacedLabel> placed) {
  const auto pair_of = [](const PlacedLabel& one) { return std::pair(one.label.left, one.label.right); };
  std::ranges::stable_sort(placed, {}, pair_of);
  std::vector<trained::Label> labels;
  for (std::size_t i = 0; i < placed.size(); ++i) {
    if (i == 0 || pair_of(placed[i - 1]) != pair_of(placed[i])) {
      labels.push_back(placed[i].label);
    } else if (placed[i - 1].label.match != placed[i].label.match) {
      refuse_labels(fmt::format("{}: this pair has the opposite label at {}", placed[i].place, placed[i - 1].place),
                    "remove the wrong one");
    }
  }
  return labels;
}

void require_enough(const std::vector<trained::Label>& labels) {
  constexpr std::size_t fewest = 5;  // one for each fold of the cross-validation
  const auto matches = static_cast<std::size_t>(std::ranges::count_if(labels, &trained::Label::match));
  const std::size_t others = labels.size() - matches;
  if (matches >= fewest && (others == 0 || others >= fewest)) return;
  throw Error({.code = matches == 0 ? "one-class" : "too-few-labels",
               .message = fmt::format("the labels have {} and {}", counted(matches, "match", "matches"),
                                      counted(others, "other pair")),
               .hint = fmt::format(
                   "label at least {0} of each, or list {0} or more matches alone, or leave out --labels", fewest)});
}

}  // namespace

std::vector<trained::Label> read_labels(const std::vector<std::filesystem::path>& files, const IdColumn& left,
                                        const IdColumn* right, const Context& context) {
  std::vector<IdIndex> indexes;
  indexes.emplace_back(left, context);
  if (right != nullptr) indexes.emplace_back(*right, context);
  std::vector<PlacedLabel> placed;
  for (const std::filesystem::path& file : files) {
    const TablePtr table = read_label_table(file, indexes.front(), context);
    for (RowId row = 0; row < table->rows; ++row) {
      context.check_cancelled();
      const auto line = table->origins.line(row);
      std::string place = fmt::format("{}{}{}", file.string(), line ? ":" : ", row ", line.value_or(row + 1));
      trained::Label label{indexes.front().row_of(table->columns[0]->spelling(row), place),
                           indexes.back().row_of(table->columns[1]->spelling(row), place),
                           is_match(*table, row, place)};
      if (right == nullptr && label.left == label.right)
        refuse_labels(place + ": a row is paired with itself", "remove the pair, or name the second table");
      if (right == nullptr && label.left > label.right) std::swap(label.left, label.right);
      placed.push_back({label, std::move(place)});
    }
  }
  std::vector<trained::Label> labels = without_repeats(std::move(placed));
  require_enough(labels);
  return labels;
}

}  // namespace limno
