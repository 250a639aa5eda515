#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "limno/limno.h"

namespace limno {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

constexpr const char* refusal = "outside-folders";

class Confined : public testing::Test {
 protected:
  void SetUp() override {
    fill(inside);
    fill(outside);
  }
  void TearDown() override { fs::remove_all(root); }

  static void fill(const fs::path& folder) {
    fs::create_directories(folder / "lake");
    for (const char* name : {"t.csv", "lake/a.csv", "lake/b.csv"}) std::ofstream(folder / name) << "id,n\nx,1\ny,2\n";
    std::ofstream(folder / "t.limno") << "source t = 't.csv' rule one: unique t(n)\n";
    std::ofstream(folder / "g.nt") << "<urn:a> <urn:b> <urn:c> .\n";
    std::ofstream(folder / "q.rq") << "SELECT * { ?s ?p ?o }";
    std::ofstream(folder / "schema.json") << R"({"fields": [{"name": "n", "type": "integer"}]})";
    std::ofstream(folder / "changes.jsonl") << R"({"insert": {"id": "z", "n": 3}})" << '\n';
    std::ofstream(folder / "known.jsonl") << "";
    std::ofstream(folder / "m.model") << "not a model";
    ASSERT_EQ(init({.workspace = folder / "ws", .rules = folder / "t.limno"}).outcome(), Outcome::passed);
    ASSERT_EQ(limno::index({.lake = folder / "lake", .output = folder / "index"}).outcome(), Outcome::passed);
  }

  Result check_text(const std::string& text) const {
    std::ofstream(inside / "given.limno") << text;
    return check({.rules = inside / "given.limno", .job = job});
  }
  Result check_source(const std::string& location) const {
    return check_text("source t = '" + location + "' rule one: required t(n)");
  }
  Result check_model(const std::string& model) const {
    return check_text("source t = 't.csv' model m = " + model +
                      " rule r: t(a), t(b), m(a.id, b.id) > 0.9 -> a.n = b.n");
  }

  // Each way to read from `folder`, and what the job said.
  std::map<std::string, std::string> read_every_way(const fs::path& folder) const {
    const fs::path rules = inside / "t.limno", workspace = inside / "ws";
    const Data table{"t", folder / "t.csv"};
    fs::remove(inside / "link");
    fs::create_directory_symlink(folder, inside / "link");
    fs::remove_all(inside / "links");
    fs::create_directory(inside / "links");
    fs::create_symlink(folder / "t.csv", inside / "links/t.csv");
    const std::string climbing = "../" + folder.filename().string();
    const std::map<std::string, Result> results{
        {"file", check_source(table.location)},
        {"dots", check_source(climbing + "/t.csv")},
        {"there and back", check_source(climbing + "/lake/../../in/t.csv")},
        {"folder", check_source(folder / "lake")},
        {"glob", check_source(folder / "lake/*.csv")},
        {"link", check_source("link/t.csv")},
        {"dots after a link", check_source("link/../in/t.csv")},
        {"link in a folder", check_source("links")},
        {"link under a glob", check_source("lin[k]/t.csv")},
        {"rules", check({.rules = folder / "t.limno", .job = job})},
        {"include", check_text("include '" + climbing + "/t.limno'")},
        {"data", check({.rules = rules, .data = {table}, .job = job})},
        {"baseline", check({.rules = rules, .baseline = folder / "known.jsonl", .job = job})},
        {"classifier", check_model("classifier('" + climbing + "/m.model')")},
        {"embedding", check_model("embedding('" + climbing + "/lake')")},
        {"profile", profile({.data = {table}, .job = job})},
        {"discover", discover({.data = {{"", folder / "lake"}}, .output = inside / "found.limno", .job = job})},
        {"query", query({.data = {{"g", inside / "g.nt"}}, .sparql = "@" + (folder / "q.rq").string(), .job = job})},
        {"import", import_files({.files = {folder / "schema.json"}, .output = inside / "made.limno", .job = job})},
        {"lake", limno::index({.lake = folder / "lake", .output = inside / "index", .job = job})},
        {"index", search({.index = folder / "index", .data = {"t", inside / "t.csv"}, .on = "id", .job = job})},
        {"status", status({.workspace = folder / "ws", .job = job})},
        {"suspects", suspects({.rules = folder / "ws", .job = job})},
        {"init", init({.workspace = folder / "t.csv", .rules = rules, .job = job})},
        {"upsert", update({.workspace = workspace, .upserts = {table}, .job = job})},
        {"changes", update({.workspace = workspace, .changes = folder / "changes.jsonl", .job = job})},
        {"moved", limno::sync({.workspace = workspace, .data = {table}, .job = job})},
    };
    std::map<std::string, std::string> said;
    for (const auto& [way, result] : results) said[way] = result.messages();
    return said;
  }

  fs::path root = fs::canonical(testing::TempDir()) / ("limno-confined-" + std::to_string(getpid()));
  fs::path inside = root / "in", outside = root / "in-not";
  JobOptions job{.confine_to = {inside}};
};

TEST_F(Confined, EveryWayToReadWorksInside) {
  for (const auto& [way, said] : read_every_way(inside)) EXPECT_THAT(said, Not(HasSubstr(refusal))) << way;
  EXPECT_EQ(check_source("lake").outcome(), Outcome::passed);
}

TEST_F(Confined, EveryWayOutIsRefusedAlikeWhetherOrNotAnythingIsThere) {
  const auto present = read_every_way(outside);
  fs::remove_all(outside);
  for (const auto& [way, said] : read_every_way(outside)) {
    EXPECT_THAT(said, HasSubstr(refusal)) << way;
    EXPECT_EQ(said, present.at(way)) << way;
  }
}

TEST_F(Confined, NothingButFilesIsRead) {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  ASSERT_TRUE(bind(listener, generic, size) == 0 && listen(listener, 1) == 0 &&
              getsockname(listener, generic, &size) == 0);
  const std::string host = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  ASSERT_EQ(mkfifo((inside / "pipe.csv").c_str(), 0600), 0);
  // NOLINTBEGIN(concurrency-mt-unsafe): no job is running
  setenv("LIMNO_TEST_TABLE", "t.csv", 1);
  setenv("HF_ENDPOINT", ("http://" + host).c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)

  for (const std::string& location :
       std::vector<std::string>{"-", "pipe.csv", "${LIMNO_TEST_TABLE}", "${LIMNO_TEST_UNSET}",
                                "file://" + (outside / "t.csv").string(), "postgresql://me:secret@" + host + "/db"}) {
    EXPECT_THAT(check_source(location).messages(), testing::AllOf(HasSubstr(refusal), Not(HasSubstr("secret"))));
  }
  EXPECT_THAT(check_model("embedding('owner/model')").messages(), HasSubstr(refusal));
  EXPECT_THAT(update({.workspace = inside / "ws", .changes = "-", .job = job}).messages(), HasSubstr(refusal));
  EXPECT_EQ(accept(listener, nullptr, nullptr), -1);
  close(listener);
}

TEST_F(Confined, AZeroByteDoesNotCutAPathShort) {
  const std::string location = (outside / "t.csv").string() + '\0' + "/../../in/t.csv";
  EXPECT_THAT(profile({.data = {{"t", location}}, .job = job}).messages(), HasSubstr(refusal));
}

TEST_F(Confined, AnXmlEntityReadsNoFile) {
  const std::string doctype = "<!DOCTYPE r [<!ENTITY e SYSTEM 'file://" + (outside / "q.rq").string() + "'>]>";
  std::ofstream(inside / "e.xml") << doctype << "<r><row><n>&e;</n></row><row><n>1</n></row></r>";
  std::ofstream(inside / "e.rdf") << doctype << "<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
                                  << "<r:Description r:about='urn:a'><r:value>&e;</r:value></r:Description></r:RDF>";
  for (const char* name : {"e.xml", "e.rdf"}) {
    const Result result = profile({.data = {{"t", inside / name}}, .job = job});
    EXPECT_THAT(result.json(), testing::AllOf(testing::ContainsRegex("entit|ENTIT"), Not(HasSubstr("SELECT"))));
  }
}

TEST_F(Confined, AWorkspaceShowsItsRowsButDoesNotFollowStoredPathsOut) {
  const fs::path workspace = inside / "other";
  init({.workspace = workspace, .rules = inside / "t.limno", .data = {{"t", outside / "t.csv"}}});
  const auto ask = [&] {
    const Result stored = status({.workspace = workspace, .job = job});
    EXPECT_EQ(stored.outcome(), Outcome::passed);
    return stored.messages() + limno::sync({.workspace = workspace, .job = job}).messages();
  };
  const std::string before = ask();
  EXPECT_THAT(before, HasSubstr(refusal));
  fs::remove_all(outside);
  EXPECT_EQ(ask(), before);
}

TEST_F(Confined, AWorkspaceMadeFromAnotherFolderFindsItsFiles) {
  const fs::path here = fs::current_path();
  fs::current_path(outside / "lake");
  init({.workspace = inside / "other", .rules = "../../in/t.limno"});
  fs::current_path(here);
  std::ofstream(inside / "t.csv", std::ios::app) << "z,2\n";
  EXPECT_EQ(limno::sync({.workspace = inside / "other", .job = job}).outcome(), Outcome::failed);
}

TEST_F(Confined, AnIndexLeavesOutLinksThatLeadOut) {
  fs::create_symlink(outside / "t.csv", inside / "lake/c.csv");
  const Result result = limno::index({.lake = inside / "lake", .output = inside / "index", .job = job});
  EXPECT_THAT(result.json(), HasSubstr("it is not a file in the allowed folders"));
}

TEST_F(Confined, AnIndexDoesNotLeadToALakeOutside) {
  limno::index({.lake = outside / "lake", .output = inside / "far"});
  const Result result = search({.index = inside / "far", .data = {"t", inside / "t.csv"}, .on = "id", .job = job});
  EXPECT_THAT(result.messages(), HasSubstr(refusal));
}

TEST_F(Confined, AFolderMayBeNamedThroughALinkAndMustExist) {
  fs::create_directory_symlink(inside, root / "alias");
  EXPECT_EQ(check({.rules = root / "alias/t.limno", .job = job}).outcome(), Outcome::passed);
  job.confine_to = {root / "alias"};
  EXPECT_EQ(check_source("t.csv").outcome(), Outcome::passed);
  job.confine_to = {root / "none"};
  EXPECT_THAT(check_source("t.csv").messages(), HasSubstr("it is not a folder"));
}

TEST_F(Confined, TheNextJobIsFreeAgain) {
  job.threads = 4;
  EXPECT_EQ(check_source("lake").outcome(), Outcome::passed);
  EXPECT_EQ(profile({.data = {{"t", outside / "lake"}}, .job = {.threads = 4}}).outcome(), Outcome::passed);
}

}  // namespace
}  // namespace limno
