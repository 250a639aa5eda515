#include "lake/task.h"

#include <gmock/gmock.h>

#include <functional>

#include "base/diagnostic.h"

namespace limno::lake {
namespace {

using Cells = std::function<Value(int row)>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Value number(int row) { return Value::integer(row); }

struct Made {
  Task task;
  std::vector<std::string> remarks;
};

Made make(int rows, const Cells& key, const Cells& target, std::optional<TaskKind> kind = {}) {
  Table table{.name = "base", .rows = static_cast<std::size_t>(rows)};
  for (const auto& [name, cells] : {std::pair{"key", key}, {"size", number}, {"y", target}}) {
    ColumnBuilder column(cells(0).type);
    for (int row = 0; row < rows; ++row) column.append(cells(row));
    table.schema.push_back({.name = name, .type = cells(0).type});
    table.columns.push_back(share(std::move(column).finish()));
  }
  Made made;
  made.task = make_task(table, {.key = {0}, .target = 2, .kind = kind}, made.remarks, {});
  return made;
}

std::string refusal(int rows, const Cells& key, const Cells& target, std::optional<TaskKind> kind = {}) {
  try {
    make(rows, key, target, kind);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Task, TellsClassesFromNumbers) {
  const Cells two = [](int row) { return number(row % 2 == 0 ? 7 : 3); };
  const Cells three = [](int row) { return number(10 - (row % 3)); };
  const Cells words = [](int row) { return Value::of_text(std::string(1, static_cast<char>('c' - (row % 3)))); };
  EXPECT_THAT(make(30, number, two).task.classes, ElementsAre("3", "7"));
  EXPECT_THAT(make(30, number, two, TaskKind::regression).task.classes, IsEmpty());
  EXPECT_THAT(make(30, number, three).task.classes, IsEmpty());
  EXPECT_THAT(make(30, number, three, TaskKind::classification).task.classes, ElementsAre("8", "9", "10"));
  const Task task = make(30, number, words).task;
  EXPECT_THAT(task.classes, ElementsAre("a", "b", "c"));
  EXPECT_EQ(task.labels.values[0], 2);
  EXPECT_THAT(task.names, ElementsAre("size"));
}

TEST(Task, GroupsTheSpellingsOfAKeyAndPartsRowsWithNone) {
  const Cells key = [](int row) {
    return row >= 30 ? Value::null() : Value::of_text((row % 2 == 0 ? "0" : "") + std::to_string(row / 2));
  };
  EXPECT_EQ(make(34, key, number).task.keys, 15U + 4U);
}

TEST(Task, LeavesOutRowsWithNoTarget) {
  const Made made = make(20, number, [](int row) {
    if (row == 3) return Value::misfit({Kind::integer}, "soon");
    return row == 5 ? Value::null({Kind::integer}) : number(row);
  });
  EXPECT_EQ(made.task.rows.size(), 18U);
  EXPECT_THAT(made.remarks, ElementsAre(HasSubstr("'soon' in row 4"), HasSubstr("missing in 2 rows")));
}

TEST(Task, NamesClassesThatDifferOnlyInCase) {
  const Cells answers = [](int row) { return Value::of_text(row % 3 == 0 ? "no" : row % 3 == 1 ? "yes" : "Yes"); };
  EXPECT_THAT(make(30, number, answers).remarks, ElementsAre(HasSubstr("both 'Yes' and 'yes'")));
}

TEST(Task, TakesDatesForNumbersOnlyWhenAsked) {
  const Cells dates = [](int row) { return Value::exact({Kind::date}, row); };
  EXPECT_THAT(refusal(20, number, dates), HasSubstr("holds dates or times"));
  EXPECT_EQ(make(20, number, dates, TaskKind::regression).task.labels.values[7], 7);
}

TEST(Task, RefusesWhatCannotBeLearnt) {
  EXPECT_THAT(refusal(20, number, [](int row) { return Value::floating(row == 4 ? -1e300 : row); }),
              HasSubstr("too large to fit: -1e+300 in row 5"));
  const Cells name = [](int row) { return Value::of_text("n" + std::to_string(row)); };
  EXPECT_THAT(refusal(20, number, [](int) { return number(1); }), HasSubstr("is constant"));
  EXPECT_THAT(refusal(20, number, [](int) { return Value::null(); }), HasSubstr("has no values"));
  EXPECT_THAT(refusal(90, [](int row) { return number(row % 9); }, number), HasSubstr("90 rows with 9 distinct keys"));
  EXPECT_THAT(refusal(20, number, [](int row) { return number(row < 2 ? 1 : 0); }), HasSubstr("'1' has 2 keys"));
  EXPECT_THAT(refusal(200, number, name), HasSubstr("too many to be classes"));
  EXPECT_THAT(refusal(20, number, name, TaskKind::regression), HasSubstr("holds no numbers"));
}

}  // namespace
}  // namespace limno::lake
