#include "report/check_junit.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/markup.h"
#include "report/wording.h"

namespace limno {
namespace {

TestCase case_of(const RuleReport& rule) {
  TestCase test{"rules", rule.name, rule.status, rule.seconds, rule.title(), rule.findings};
  if (!rule.tally.empty()) test.message += ": " + rule.tally;
  if (!rule.errors.empty()) test.message = rule.errors.front().message;
  for (const Diagnostic& error : rule.errors) test.details.push_back(in_one_line(error));
  for (const Passage& passage : passages_of(rule))
    test.details.insert(test.details.end(), passage.begin(), passage.end());
  for (const std::string& note : notes_of(rule)) test.details.push_back("note: " + note);
  return test;
}

TestCase case_of(const SourceReport& source) {
  TestCase test{"sources", source.name, source.status, 0, source_title(source)};
  if (source.error) test.details.push_back(in_one_line(*source.error));
  for (const SourceNote& note : source.notes) test.details.push_back(note.text);
  return test;
}

// A source has a case only when something is wrong with it, so that a clean run has one for each rule.
void add_cases(const CheckReport& report, std::vector<TestCase>& cases) {
  for (const RuleReport& rule : report.rules) cases.push_back(case_of(rule));
  for (const SourceReport& source : report.sources) {
    if (source.status != Status::pass) cases.push_back(case_of(source));
  }
  if (!report.errors.empty() && std::ranges::count(cases, Status::error, &TestCase::status) == 0) {
    cases.push_back({"run", report.rules_file, Status::error, 0, report.errors.front().message});
    for (const Diagnostic& error : report.errors) cases.back().details.push_back(in_one_line(error));
  }
}

std::string time_text(double seconds) { return fmt::format("{:.3f}", seconds); }

void add_case(Markup& xml, const TestCase& test) {
  xml.trusted("\n  ").open(
      "testcase", {{"classname", "limno." + test.group}, {"name", test.name}, {"time", time_text(test.seconds)}});
  if (test.status == Status::not_run) {
    xml.leaf("skipped", {{"message", "an earlier rule failed"}});
  } else if (test.status != Status::pass || !test.details.empty()) {
    // JUnit has no warnings, so they pass and say so in their output.
    if (test.status < Status::warn) {
      xml.open(test.status == Status::error ? "error" : "failure", {{"message", test.message}});
    } else {
      xml.open("system-out").text(test.status == Status::warn ? "warning: " : "");
    }
    xml.text(test.message);
    for (const std::string& line : test.details) xml.trusted("\n").text(line);
    xml.close();
  }
  xml.close();
}

}  // namespace

std::string to_junit(const CheckReport& report) { return to_junit({}, report); }

std::string to_junit(std::vector<TestCase> cases, const CheckReport& report) {
  add_cases(report, cases);
  const auto count = [&](Status status) {
    return fmt::to_string(std::ranges::count(cases, status, &TestCase::status));
  };
  Markup xml;
  xml.trusted("<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
  for (const std::string_view tag : {"testsuites", "testsuite"}) {
    xml.trusted("\n").open(tag, {{"name", report.rules_file},
                                 {"tests", fmt::to_string(cases.size())},
                                 {"failures", count(Status::fail)},
                                 {"errors", count(Status::error)},
                                 {"skipped", count(Status::not_run)},
                                 {"time", time_text(report.seconds)}});
  }
  for (const TestCase& test : cases) add_case(xml, test);
  xml.trusted("\n");
  return std::move(xml).finish();
}

}  // namespace limno
