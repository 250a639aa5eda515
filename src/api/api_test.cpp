#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include "limno/limno.h"

// What only a caller of the library can see. The rest is tested through the program.
namespace limno {
namespace {

using testing::HasSubstr;

class Api : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(folder);
    std::ofstream(folder / "t.csv") << "n\n1\n-2\n";
    std::ofstream(folder / "rules.limno") << "source t = 't.csv' rule positive: t(a) -> a.n > 0 rule one: unique t(n)";
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::filesystem::path folder = testing::TempDir() + "limno-api-" + std::to_string(getpid());
  CheckOptions options{.rules = folder / "rules.limno"};
};

TEST_F(Api, AResultOutlivesItsOptionsAndFiles) {
  const Result result = check(CheckOptions(options));
  std::filesystem::remove_all(folder);
  EXPECT_EQ(result.outcome(), Outcome::failed);
  EXPECT_THAT(result.text(), HasSubstr("t.csv:3: n = -2"));
  EXPECT_THAT(result.json(), HasSubstr(R"("violations": 1)"));
}

TEST_F(Api, ReturnsMistakesAndDoesNotThrow) {
  for (const Result& result : {check({}), explain({}), convert({}), import_files({})}) {
    EXPECT_EQ(result.outcome(), Outcome::error);
    EXPECT_THAT(result.messages(), HasSubstr("error["));
  }
}

TEST_F(Api, ACancelledJobWritesNothing) {
  std::atomic<bool> cancel = false;
  options.violations = folder / "found.jsonl";
  options.reports = {folder / "report.html"};
  options.job.cancel = &cancel;
  options.job.on_progress = [&](const Progress& progress) { cancel = cancel || progress.step.starts_with("writing"); };
  EXPECT_EQ(check(options).outcome(), Outcome::cancelled);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2);
}

TEST_F(Api, AReportThatCannotBeWrittenDoesNotStopTheNext) {
  std::filesystem::create_directory(folder / "blocked.json");
  const Result result = suspects({.rules = options.rules, .reports = {folder / "blocked.json", folder / "next.json"}});
  EXPECT_EQ(result.outcome(), Outcome::error);
  EXPECT_TRUE(std::filesystem::is_regular_file(folder / "next.json"));
}

TEST_F(Api, RefusesAnAbsurdNumberOfThreads) {
  options.job.threads = static_cast<unsigned>(-1);
  EXPECT_THAT(check(options).messages(), HasSubstr("error[bad-option]"));
}

TEST_F(Api, JobsRunAtOnce) {
  std::vector<std::future<Result>> jobs;
  for (int i = 0; i < 4; ++i) jobs.push_back(std::async(std::launch::async, check, options));
  for (auto& job : jobs) EXPECT_EQ(job.get().outcome(), Outcome::failed);
}

}  // namespace
}  // namespace limno
