#include "rules/mapping.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "rules/bind.h"
#include "rules/parse.h"
#include "rules/print.h"
#include "rules/sources.h"

namespace limno {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

Field inferred(std::string name, Kind kind, std::uint8_t scale = 0) {
  return {.name = std::move(name), .type = {kind, scale}, .typing = Typing::inferred};
}

// The source `s` and the real target `w` have the same columns, one of each sort.
BoundProgram bind_maps(const std::string& text) {
  const Schema schema = {inferred("id", Kind::integer),
                         inferred("price", Kind::decimal, 2),
                         inferred("name", Kind::text),
                         inferred("day", Kind::date),
                         {.name = "code", .typing = Typing::inferred, .mostly = Type{Kind::integer}},
                         {.name = "flawed", .typing = Typing::inferred, .mostly = Type{Kind::decimal, 3}},
                         {.name = "blank", .typing = Typing::inferred, .untyped = true},
                         {.name = "stored", .type = {Kind::integer}}};
  syntax::File file = parse_rules({"r.limno", text});
  file.checks_maps = false;
  return bind(file, {{"s", schema}, {"w", schema}}, Value::exact({Kind::timestamp}, 0));
}

std::string codes_of(const BoundProgram& bound) {
  std::string codes;
  for (const Diagnostic& mistake : bound.mistakes) codes += "[" + mistake.code + "]";
  return codes;
}

// The last map as it was lowered, or the codes of the mistakes.
std::string last_map(const std::string& text) {
  const BoundProgram bound = bind_maps(text);
  if (!bound.mapping) return codes_of(bound);
  const ir::Map& map = bound.mapping->maps.back();
  const ir::Naming naming = ir::naming_of(bound.mapping->program, ir::Select{.from = map.left});
  std::vector<std::string> right;
  for (const ir::FactPattern& fact : map.facts) {
    std::vector<std::string> slots;
    for (const ir::Slot& slot : fact.slots) {
      slots.push_back(slot.value ? ir::print(*slot.value, naming) : fmt::format("?{}", slot.unknown));
    }
    right.push_back(fmt::format("{}({})", bound.mapping->targets[fact.target].name, fmt::join(slots, ", ")));
  }
  for (const auto& [a, b] : map.equations) right.push_back(ir::print(*a, naming) + " = " + ir::print(*b, naming));
  return fmt::format("{} -> {}", ir::print(map.left.conditions, naming), fmt::join(right, ", "));
}

// Of all targets' columns, with a question mark on those that are open.
std::string column_types(const std::string& text) {
  const BoundProgram bound = bind_maps(text);
  if (!bound.mapping) return codes_of(bound);
  std::vector<std::string> types;
  for (const ir::Target& target : bound.mapping->targets) {
    for (std::size_t i = 0; i < target.columns.size(); ++i) {
      const Type type = bound.mapping->program.relations[target.relation].schema[i].type;
      EXPECT_TRUE(!target.has_data || target.columns[i].real->type == type);
      types.push_back(fmt::format("{}{}{}", kind_name(type.kind), type.scale > 0 ? std::to_string(type.scale) : "",
                                  target.columns[i].open ? "?" : ""));
    }
  }
  return fmt::to_string(fmt::join(types, " "));
}

std::string type_of(const std::string& column, const std::string& value) {
  return column_types(fmt::format("target w({0}) map m: s(s) -> w(w), w.{0} = {1}", column, value));
}

std::string cycle_of(const std::string& maps) {
  const BoundProgram bound = bind_maps("target a(x, y) target b(x, y) map load: s(s) -> a(a), a.x = s.id " + maps);
  if (!bound.mapping) return codes_of(bound);
  return bound.mapping->cycle ? bound.mapping->cycle->message : "";
}

TEST(Mapping, FollowsChainsOfEqualitiesBetweenNewRows) {
  const std::string targets = "target a(x, y, z) target b(x, y) map m: s(s), s.id > 0 -> a(a), b(b), ";
  EXPECT_EQ(last_map(targets + "b.x = a.x"), "s.id > 0 -> a(?0, ?1, ?2), b(?0, ?3)");
  EXPECT_EQ(last_map(targets + "b.x = a.x and a.y = b.x, s.id + 1 = a.y, a.z = null, b.y = 'k'"),
            R"(s.id > 0 -> a(s.id + 1, s.id + 1, null), b(s.id + 1, "k"))");
  EXPECT_EQ(last_map(targets + "a.x = s.id, b.x = s.id, a.x = b.x"), "s.id > 0 -> a(s.id, ?0, ?1), b(s.id, ?2)");
  EXPECT_EQ(last_map(targets + "a.x = s.id, b.x = s.stored, a.x = b.x"), "[bad-map]");
}

TEST(Mapping, PutsTheColumnOfATargetFirstInJoinsAndEquations) {
  const std::string load = "target a(x, y) map load: s(s) -> a(a), a.x = s.id ";
  EXPECT_EQ(last_map(load + "map m: a(a), s(s), s.id = a.x -> s.name = a.y"), "a.x = s.id -> a.y = s.name");
  EXPECT_EQ(last_map(load + "map m: a(a), s(s), a.x = s.code, a.x > 1 -> a.y = 1"),
            "a.x > 1, cast(a.x as text) = s.code -> a.y = 1");
}

TEST(Mapping, FindsATypeForTheRealCellsAndTheValues) {
  EXPECT_EQ(type_of("price", "s.id"), "decimal2");
  EXPECT_EQ(type_of("id", "s.price * s.price"), "decimal4");
  EXPECT_EQ(type_of("price", "s.price / 3"), "float");
  EXPECT_EQ(type_of("day", "'2024-01-31'"), "date");
  EXPECT_EQ(type_of("blank", "s.day"), "date");
  EXPECT_EQ(type_of("day", "null"), "date");
  EXPECT_EQ(type_of("day", "s.id"), "[type-mismatch]");
}

TEST(Mapping, KeepsCodesAsWrittenAndReadsFlawedNumbersAsNumbers) {
  EXPECT_EQ(type_of("id", "s.code"), "text");
  EXPECT_EQ(type_of("code", "s.id"), "text");
  EXPECT_EQ(type_of("name", "s.stored"), "text");
  EXPECT_EQ(type_of("stored", "s.code"), "integer");
  EXPECT_EQ(type_of("flawed", "s.price"), "decimal3");
  EXPECT_EQ(type_of("name", "s.price * 2"), "[type-mismatch]");
}

TEST(Mapping, ConvertsValuesToADeclaredType) {
  EXPECT_EQ(last_map("target a(x: integer, y: text, z: date) map m: s(s) -> a(a), a.x = s.price, a.y = 7, "
                     "a.z = '2024-01-31'"),
            R"( -> a(cast(s.price as integer), "7", date "2024-01-31"))");
  EXPECT_EQ(last_map("target a(x: date) map m: s(s) -> a(a), a.x = s.id"), "[type-mismatch]");
  EXPECT_EQ(last_map("target a(x: date) map m: s(s) -> a(a), a.x = 'soon'"), "[bad-literal]");
  // A join must not round.
  EXPECT_EQ(last_map("target a(x: integer, y) map l: s(s) -> a(a) map m: a(a), s(s), a.x = s.price -> a.y = 1"),
            "[type-mismatch]");
}

TEST(Mapping, CarriesTypesAndUnknownsThroughMapsInAnyOrder) {
  EXPECT_EQ(column_types("target w(id, price) target b(x, y) target c(x, y) "
                         "map third: b(b) -> c(c), c.x = b.x, c.y = b.y * 1.5 "
                         "map second: w(w) -> b(b), b.x = w.id, b.y = w.price * 1.5 "
                         "map first: s(s) -> w(w), w.price = s.price"),
            "integer? decimal2 integer? decimal3 integer? decimal4");
}

TEST(Mapping, OnlyCopiesAndEquatesUnknowns) {
  const std::string load = "target a(x, y) target b(x) map load: s(s) -> a(a), a.x = s.id map m: a(a), a(c), ";
  EXPECT_EQ(last_map(load + "a.y = c.y, a.x < c.x -> b(b), b.x = a.y"), "a.x < c.x, a.y = c.y -> b(a.y)");
  for (const char* use :
       {"a.y != c.y -> b(b)", "a.y is null -> b(b)", "a.y = 1 or a.x = 1 -> b(b)", "a.x = c.y + 1 -> b(b)",
        "a.x = 1 -> b(b), b.x = a.y + 1", "a.x = 1 -> a.x = c.y + 1", "exists(s(s), s.id = a.y) -> b(b)"}) {
    EXPECT_THAT(last_map(load + use), testing::StartsWith("[open-column]")) << use;
  }
}

TEST(Mapping, NamesACycleOnlyWhereItMakesNewValues) {
  EXPECT_EQ(cycle_of("map m: a(p) -> a(q), q.x = p.y, q.y = p.x"), "");
  EXPECT_EQ(cycle_of("map m: a(p) -> a(q)"), "");
  EXPECT_EQ(cycle_of("map m: a(p) -> b(q), q.x = p.x map n: b(q) -> a(p), p.x = q.x"), "");
  EXPECT_EQ(cycle_of("map m: a(p), s(s), p.y = s.id -> a(q), q.x = p.y"), "");
  EXPECT_THAT(cycle_of("map m: a(p) -> a(q), q.x = p.y"), HasSubstr("'m' makes an unknown a.y for each a.y"));
  EXPECT_THAT(cycle_of("map m: a(p) -> a(q), q.x = p.x + 1"), HasSubstr("'m' computes a new a.x from a.x"));
  EXPECT_THAT(cycle_of("map m: a(p) -> b(q), q.x = p.x map n: b(q) -> a(p), p.x = q.y, p.y = 1"),
              HasSubstr("'m' makes an unknown b.y for each a.x and 'n' copies b.y to a.x"));
}

TEST(Mapping, BindsTheOptionsOfATarget) {
  const BoundProgram bound = bind_maps(
      "target w(price, name, stored, day) with key = (name), id = stored, scope = (id > 5 and w.code != 'x'), "
      "tolerance = (price = 1%, day = 2 days)");
  ASSERT_TRUE(bound.mapping) << codes_of(bound);
  const ir::Target& target = bound.mapping->targets.at(0);
  EXPECT_THAT(target.key, ElementsAre(1));
  EXPECT_EQ(target.id, 2U);
  EXPECT_EQ(target.scope.size(), 2U);
  EXPECT_EQ(target.columns[2].real->column, 7U);
  EXPECT_TRUE(target.columns[0].tolerance.value_or(ir::Tolerance{}).percent);
  EXPECT_EQ(target.columns[3].tolerance.value_or(ir::Tolerance{}).amount, Value::exact({Kind::duration}, 172800));
}

TEST(Mapping, ReadsOnlyTheColumnsThatItNeeds) {
  const std::vector<SourceNeed> needs = find_sources(parse_rules(
      {"r.limno", "target a(x, y) with scope = (z = 1) target b map m: s(s), s.n > 0 -> a(a), a.x = s.id"}));
  ASSERT_EQ(needs.size(), 3U);
  EXPECT_THAT(needs[0].columns.names, UnorderedElementsAre("x", "y", "z"));
  EXPECT_TRUE(needs[1].columns.all);
  EXPECT_FALSE(needs[2].columns.all);
  EXPECT_THAT(needs[2].columns.names, UnorderedElementsAre("n", "id"));
}

TEST(Mapping, GivesAMappingOrAMistakeForDamagedText) {
  const std::string sound =
      "target w(id, price, name) with key = (name), scope = (id > 1), tolerance = (price = 1%)\n"
      "target a(x: integer, y)\nview v = select s.id as k for s(s)\n"
      "map l: s(s), v(v), v.k = s.id -> w(w), a(a), w.name = s.name, w.price = s.price * 2, a.x = w.id\n"
      "map e: w(w), a(a), a.x = w.id, w.price > 0 -> a.y = w.name\n";
  ASSERT_TRUE(bind_maps(sound).mapping) << codes_of(bind_maps(sound));
  std::mt19937 random(8);  // NOLINT(cert-msc51-cpp,cert-msc32-c): the same cases each time
  for (int trial = 0; trial < 2000; ++trial) {
    std::string damaged = sound;
    damaged.replace(random() % sound.size(), random() % 6, sound.substr(random() % sound.size(), random() % 6));
    const BoundProgram bound = bind_maps(damaged);
    EXPECT_TRUE(bound.mapping || !bound.mistakes.empty()) << damaged;
  }
}

}  // namespace
}  // namespace limno
