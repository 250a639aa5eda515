#include "fuzz/trial.h"

#include <simdjson.h>
#include <sys/resource.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <system_error>

#include "base/confinement.h"
#include "io/source.h"
#include "limno/profile.h"

namespace limno::fuzz {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void fault(std::string_view what) {
  std::cerr << "ERROR: fault: " << what << '\n';
  std::abort();
}

Trial::Trial() {
  std::string name = fs::temp_directory_path() / "limno-fuzz-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fault("cannot make a scratch folder");
  root_ = fs::canonical(name);
  folder_ = root_ / "in";
  job_ = {.threads = 1, .now = "2025-01-31T09:00:00Z", .cancel = &cancel_, .confine_to = {folder_}};
  // Too little to spill to, so that a huge allocation fails and does not fill the disk.
  constexpr rlimit file_size{15 << 20, 15 << 20};
  setrlimit(RLIMIT_FSIZE, &file_size);
  prove_confinement();
  watch_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(20ms)) {
      if (Clock::now() > deadline_.load()) cancel_ = true;
    }
  });
}

Trial::~Trial() { fs::remove_all(root_); }

void Trial::prove_confinement() {
  begin();
  const std::string outside = root_ / "outside.csv";
  std::ofstream(outside) << "a\n1\n";
  for (const std::string& location : {outside, path("../outside.csv").string(), "file://" + outside}) {
    if (profile({.data = {{"t", location}}, .job = job_}).json().find("outside-folders") == std::string::npos) {
      fault("a job is not confined");
    }
    attempt([&](const Context& context) {
      read_source({.name = "t", .location = location}, {.all = true}, context);
      fault("a step is not confined");
    });
  }
}

void Trial::begin() {
  fs::remove_all(folder_);
  fs::create_directory(folder_);
  deadline_ = Clock::time_point::max();
  cancel_ = false;
}

void Trial::allow_any_cost() { deadline_ = Clock::now() + 500ms; }

std::string Trial::read(std::string_view name) const {
  return (std::ostringstream() << std::ifstream(path(name)).rdbuf()).str();
}

// One name may be another's folder, and then its part is left out.
void Trial::write(std::string_view name, std::string_view bytes) const {
  std::error_code ignored;
  if (name.find('/') != std::string_view::npos) fs::create_directories(path(name).parent_path(), ignored);
  std::ofstream(path(name)) << bytes;
}

void Trial::write(const Parts& parts) const {
  for (const Part& part : parts) write(part.name, part.bytes);
}

void Trial::copy_fixture(std::string_view name) const {
  // libFuzzer's timer interrupts system calls.
  std::error_code error;
  do {
    fs::copy(fs::path("tests/fixtures") / name, folder_,
             fs::copy_options::recursive | fs::copy_options::overwrite_existing, error);
  } while (error == std::errc::interrupted);
  if (error) throw std::system_error(error);
}

void Trial::judge(std::string_view code, std::string_view message) const {
  const bool any_cost = deadline_.load() != Clock::time_point::max();
  if (code == "internal" || (code == "out-of-memory" && !any_cost)) fault(message);
}

bool Trial::judge(const Result& result) const {
  result.text({.width = 80});
  result.messages();
  static simdjson::dom::parser parser;
  simdjson::dom::element json;
  const simdjson::error_code problem = parser.parse(result.json()).get(json);
  // Counts may have more than 64 bits.
  if (problem == simdjson::BIGINT_ERROR || problem == simdjson::NUMBER_ERROR) return false;
  if (problem != simdjson::SUCCESS) fault(std::string("the result is not JSON: ") + simdjson::error_message(problem));
  if (simdjson::dom::array errors; json["errors"].get(errors) == simdjson::SUCCESS) {
    for (const simdjson::dom::element error : errors) {
      judge(error["code"].get_string().value(), error["message"].get_string().value());
    }
  }
  return result.outcome() == Outcome::passed || result.outcome() == Outcome::failed;
}

void Trial::attempt(const std::function<void(const Context&)>& step) const {
  const Confinement confinement(job_.confine_to);
  const ConfinedThread confined(&confinement);
  try {
    step({.threads = 1});
  } catch (const Error& error) {
    render(error.diagnostic());
    judge(error.diagnostic().code, error.what());
  }
}

}  // namespace limno::fuzz
