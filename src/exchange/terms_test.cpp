#include "exchange/terms.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

namespace limno::warehouse {
namespace {

Column column_of(Type type, const std::vector<Value>& values) {
  ColumnBuilder builder(type);
  for (const Value& value : values) builder.append(value);
  return std::move(builder).finish();
}

// The values all differ.
void expect_round_trip(Constants& constants, Type type, const std::vector<Value>& values) {
  const Buffer<Term> terms = constants.encode(column_of(type, values), {});
  EXPECT_EQ(std::set<Term>(terms.begin(), terms.end()).size(), values.size());
  const Column decoded = constants.decode(terms, type, {});
  for (std::size_t row = 0; row < values.size(); ++row) {
    ASSERT_FALSE(is_unknown(terms[row]));
    ASSERT_EQ(terms[row], constants.encode(values[row]));
    ASSERT_EQ(constants.decode(terms[row], type), values[row]);
    ASSERT_EQ(decoded.value(row), values[row]);
  }
}

TEST(Terms, KeepExactValuesOfEverySize) {
  Constants constants;
  for (const Type type : {Type{Kind::integer}, Type{Kind::decimal, 2}, Type{Kind::decimal, 20}, Type{Kind::date},
                          Type{Kind::timestamp, 9}}) {
    std::vector<Value> values{Value::null(type), Value::exact(type, 0)};
    for (unsigned bits = 2; bits < 126; ++bits) {
      for (const Int128 units : {(Int128{1} << bits) - 1, Int128{1} << bits}) {
        values.push_back(Value::exact(type, units));
        values.push_back(Value::exact(type, -units));
      }
      if (bits == 40 || bits == 62) expect_round_trip(constants, type, values);
    }
    values.push_back(Value::misfit(type, "n/a"));
    values.push_back({.type = type, .state = State::spoilt});
    expect_round_trip(constants, type, values);
  }
}

TEST(Terms, KeepFloatsOfEverySize) {
  Constants constants;
  std::vector<Value> values{Value::floating(0), Value::floating(0.1)};
  expect_round_trip(constants, {Kind::floating}, values);
  for (int exponent = -1074; exponent <= 1024; ++exponent) {
    for (const double sign : {1, -1}) values.push_back(Value::floating(std::ldexp(sign, exponent)));
  }
  expect_round_trip(constants, {Kind::floating}, values);
  EXPECT_EQ(constants.encode(Value::floating(-0.0)), constants.encode(Value::floating(0.0)));
}

TEST(Terms, AreEqualWhateverTheScaleButNotAcrossKinds) {
  Constants constants;
  for (const Int128 number : {Int128{15}, power_of_ten(18) + 1}) {
    const Term term = constants.encode(Value::integer(number));
    EXPECT_EQ(term, constants.encode(Value::exact({Kind::decimal, 18}, number * power_of_ten(18))));
    EXPECT_NE(term, constants.encode(Value::exact({Kind::timestamp}, number)));
    EXPECT_NE(term, constants.encode(Value::of_text(to_string(number))));
  }
  const Term fraction = constants.encode(Value::exact({Kind::decimal, 2}, 150));
  EXPECT_EQ(constants.decode({&fraction, 1}, {Kind::integer}, {}).value(0), Value::misfit({Kind::integer}, "1.5"));
  EXPECT_EQ(constants.decode(unknown_term(3), {Kind::integer}), Value::null({Kind::integer}));
}

TEST(Terms, GiveATextOneTermInEveryDictionary) {
  Constants constants;
  const Term loose = constants.encode(Value::of_text("text 9000"));
  for (const int first : {0, 7000, 0}) {
    std::vector<Value> values{Value::null(), Value::of_text("")};
    for (int number = first; number < first + 10000; ++number) {
      values.push_back(Value::of_text("text " + std::to_string(number)));
    }
    expect_round_trip(constants, {}, values);
  }
  EXPECT_EQ(constants.encode(column_of({}, {Value::of_text("text 9000")}), {})[0], loose);
}

}  // namespace
}  // namespace limno::warehouse
