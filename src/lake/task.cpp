#include "lake/task.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/diagnostic.h"
#include "base/text.h"
#include "lake/features.h"
#include "lake/keys.h"

namespace limno::lake {
namespace {

// A split holds out a fifth of the keys. It needs two of them for a score, and one of each of two classes.
constexpr std::size_t fewest_task_keys = 10, fewest_class_keys = 5;
constexpr std::size_t most_classes = 100;
// Sums of squared errors must stay finite.
constexpr double largest_target = 1e100;

// A row with no key is a group of its own.
Buffer<RowId> groups_by_key(const Column& key, const Context& context) {
  const Column keys = keys_of(key, KeyForm::normal, context);
  auto next = static_cast<RowId>(keys.dictionary->size());
  Buffer<RowId> groups(keys.size);
  for (std::size_t row = 0; row < keys.size; ++row) {
    groups[row] = keys.state(row) == State::value ? static_cast<RowId>(keys.ints[row]) : next++;
  }
  return groups;
}

std::size_t count_distinct_groups(Buffer<RowId> groups) {
  std::ranges::sort(groups);
  return static_cast<std::size_t>(std::ranges::unique(groups).begin() - groups.begin());
}

class TargetReader {
 public:
  TargetReader(const Table& table, ColumnId column, Task& task, std::vector<std::string>& remarks)
      : column_(*table.columns[column]),
        subject_(fmt::format("the target '{}' of {}", printable(table.schema[column].name), table.name)),
        task_(task),
        remarks_(remarks) {}

  void read(std::optional<TaskKind> kind, const Context& context) {
    if (column_.nulls == column_.size) {
      refuse("too-little-data", "has no values", "name another --target; `limno predict` is for rows that lack one");
    }
    const bool numeric = is_numeric(column_, rows_below(column_.size));
    if (numeric || kind == TaskKind::regression) read_numbers();
    if (task_.rows.empty() && (numeric || kind == TaskKind::regression)) {
      refuse("bad-target", "holds no numbers", "to predict classes, say --task classification");
    }
    if (!numeric && kind != TaskKind::regression) {
      read_texts(context);
    } else if (kind != TaskKind::regression) {
      number_classes(kind == TaskKind::classification ? most_classes : 2, kind.has_value());
    }
    task_.labels.classes = task_.classes.size();
    if (task_.classes.empty()) require_quantities(kind.has_value());
    require_evidence();
    if (const std::size_t missing = column_.size - task_.rows.size(); missing > 0) {
      remarks_.push_back(fmt::format("{} is missing in {}, which the fit and the scores leave out.", subject_,
                                     counted(missing, "row")));
    }
  }

 private:
  [[noreturn]] void refuse(std::string code, const std::string& flaw, std::string hint) const {
    throw Error({.code = std::move(code), .message = subject_ + " " + flaw, .hint = std::move(hint)});
  }

  [[noreturn]] void refuse_many_classes() const {
    refuse("bad-target", fmt::format("has more than {} different values, too many to be classes", most_classes),
           "group them into fewer; if they are numbers, say --task regression");
  }

  void require_quantities(bool asked_for) const {
    if (is_temporal(column_.type.kind) && !asked_for) {
      refuse("bad-target", "holds dates or times, and a prediction is a number or a class",
             "with --task regression, it is the days since 1970-01-01, or for a time the seconds since midnight");
    }
    for (const RowId row : task_.rows) {
      if (std::abs(task_.labels.values[row]) <= largest_target) continue;
      refuse("bad-target", fmt::format("is too large to fit: {} in row {}", task_.labels.values[row], row + 1),
             "rescale it; if that number stands for a missing value, empty its cells");
    }
  }

  void remark_on_classes_alike() {
    std::map<std::string, std::string_view> spellings;
    for (const std::string& name : task_.classes) {
      std::string normal;
      append_normal_key(normal, name);
      const auto [earlier, added] = spellings.try_emplace(std::move(normal), name);
      if (added) continue;
      remarks_.push_back(fmt::format("{} has both '{}' and '{}', which count as different classes.", subject_,
                                     printable(earlier->second), printable(name)));
      return;
    }
  }

  void read_numbers() {
    task_.labels.values = numbers_of(column_);
    std::size_t unread = 0;
    RowId first_unread = 0;
    for (RowId row = 0; row < column_.size; ++row) {
      if (!std::isnan(task_.labels.values[row])) {
        task_.rows.push_back(row);
      } else if (column_.state(row) != State::null && unread++ == 0) {
        first_unread = row;
      }
    }
    if (unread == 0 || task_.rows.empty()) return;
    remarks_.push_back(fmt::format("{} is not a number in {}, such as '{}' in row {}, and counts as missing there.",
                                   subject_, counted(unread, "row"), printable(column_.spelling(first_unread)),
                                   first_unread + 1));
  }

  // Makes classes of the numbers, in rising order, unless there are more than `most`.
  void number_classes(std::size_t most, bool required) {
    Buffer<double>& values = task_.labels.values;
    std::map<double, RowId> seen;
    for (const RowId row : task_.rows) {
      seen.try_emplace(values[row], row);
      if (seen.size() <= most) continue;
      if (required) refuse_many_classes();
      return;
    }
    for (auto& [value, number] : seen) {
      task_.classes.push_back(column_.spelling(number));
      number = static_cast<RowId>(task_.classes.size() - 1);
    }
    for (const RowId row : task_.rows) values[row] = seen[values[row]];
  }

  // Classes are numbered in byte order, so that the order of the rows does not matter.
  void read_texts(const Context& context) {
    const CodedKeys coded = literal_keys(column_, context);
    if (coded.keys->size() > most_classes) refuse_many_classes();
    for (std::size_t code = 0; code < coded.keys->size(); ++code) task_.classes.emplace_back((*coded.keys)[code]);
    std::ranges::sort(task_.classes);
    remark_on_classes_alike();
    task_.labels.values = Buffer<double>::filled(column_.size, std::numeric_limits<double>::quiet_NaN());
    for (RowId row = 0; row < column_.size; ++row) {
      if (coded.codes[row] == CodedKeys::none) continue;
      const auto found = std::ranges::lower_bound(task_.classes, (*coded.keys)[coded.codes[row]], std::less());
      task_.labels.values[row] = static_cast<double>(found - task_.classes.begin());
      task_.rows.push_back(row);
    }
  }

  void require_evidence() {
    const Buffer<double>& values = task_.labels.values;
    Buffer<RowId> groups;
    for (const RowId row : task_.rows) groups.push_back(task_.groups[row]);
    task_.keys = count_distinct_groups(std::move(groups));
    const auto same = [&](RowId row) { return values[row] == values[task_.rows[0]]; };
    if (task_.rows.size() > 1 && std::ranges::all_of(task_.rows, same)) {
      refuse(
          "bad-target",
          fmt::format("is constant: it is '{}' in every row that has one", printable(column_.spelling(task_.rows[0]))),
          "there is nothing to predict; name another --target");
    }
    if (task_.keys < fewest_task_keys) {
      refuse("too-little-data",
             fmt::format("has too few rows to learn from: {} with {}", counted(task_.rows.size(), "row"),
                         counted(task_.keys, "distinct key")),
             fmt::format(
                 "at least {} keys are needed, since a fifth of them is held out for each score{}", fewest_task_keys,
                 task_.key.size() > 1 ? "; only the first column of --on counts, so put the one with most values first"
                                      : ""));
    }
    if (!task_.classes.empty()) require_common_classes();
  }

  void require_common_classes() {
    std::vector<Buffer<RowId>> groups(task_.classes.size());
    for (const RowId row : task_.rows) {
      groups[static_cast<std::size_t>(task_.labels.values[row])].push_back(task_.groups[row]);
    }
    std::size_t rare = 0;
    std::string example;
    for (std::size_t number = 0; number < groups.size(); ++number) {
      const std::size_t keys = count_distinct_groups(std::move(groups[number]));
      if (keys >= fewest_class_keys || rare++ > 0) continue;
      example = fmt::format("'{}' has {}", printable(task_.classes[number]), counted(keys, "key"));
    }
    if (groups.size() - rare < 2) {
      refuse("too-little-data", "has too few rows of its classes: " + example,
             fmt::format("two classes need {} keys each, so that every split holds out some", fewest_class_keys));
    }
    if (rare == 0) return;
    remarks_.push_back(fmt::format("{} has {} too rare for every split to score: {}.", subject_,
                                   counted(rare, "class", "classes"), example));
  }

  const Column& column_;
  std::string subject_;
  Task& task_;
  std::vector<std::string>& remarks_;
};

}  // namespace

Task make_task(const Table& table, const TaskColumns& columns, std::vector<std::string>& remarks,
               const Context& context) {
  Task task{.groups = groups_by_key(*table.columns[columns.key.front()], context)};
  for (const ColumnId column : columns.key) task.key.push_back(table.columns[column]);
  for (ColumnId column = 0; column < table.schema.size(); ++column) {
    if (column == columns.target || column == columns.key.front()) continue;
    if (std::ranges::count(columns.ignored, column) > 0) continue;
    task.names.push_back(table.schema[column].name);
    task.columns.push_back(table.columns[column]);
  }
  for (const ColumnId column : columns.ignored) task.ignored.push_back(table.schema[column].name);
  TargetReader(table, columns.target, task, remarks).read(columns.kind, context);
  return task;
}

}  // namespace limno::lake
