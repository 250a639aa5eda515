#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "cli/arguments.h"
#include "cli/interrupt.h"
#include "cli/progress_bar.h"
#include "cli/stream.h"

namespace limno::cli {
namespace {

constexpr int exit_passed = 0, exit_failed = 1, exit_error = 2;

int exit_code(Outcome outcome) {
  if (outcome == Outcome::passed) return exit_passed;
  return outcome == Outcome::failed ? exit_failed : exit_error;
}

TextStyle style_of(Stream stream, bool quiet) {
  TextStyle style = stream.style();
  style.quiet = quiet;
  return style;
}

int print(std::string_view text, int code) {
  if (Stream::output().write(text)) return code;
  const std::string cause = std::generic_category().message(errno);
  Stream::error().write("error[cannot-write]: cannot write to standard output: " + cause + "\n");
  return exit_error;
}

// JSON holds no line break but those between its items.
std::string in_one_line(std::string_view json) {
  std::string line;
  for (std::size_t at = 0; at < json.size();) {
    const std::size_t end = std::min(json.find('\n', at), json.size());
    line += json.substr(at, end - at);
    if (line.ends_with(',')) line += ' ';
    at = json.find_first_not_of(' ', end + 1);
  }
  return line + '\n';
}

// The results along the way.
struct Batches {
  std::size_t count = 0;
  int code = exit_passed;  // an error once one could not be printed
};

Result run_job(const Invocation& invocation, Batches& batches) {
  JobOptions job = invocation.job;
  job.cancel = &catch_interrupts();
  ProgressBar bar(Stream::error());
  if (Stream::error().interactive() && !invocation.quiet) {
    job.on_progress = [&bar](const Progress& progress) { bar.update(progress); };
  }
  if (invocation.command->send_batches_to) {
    invocation.command->send_batches_to([&](const Result& batch) {
      bar.wipe();
      ++batches.count;
      const TextStyle style = style_of(Stream::output(), invocation.quiet);
      batches.code = print(invocation.json ? in_one_line(batch.json()) : batch.text(style), batches.code);
    });
  }
  Result result = invocation.command->run(job);
  bar.wipe();
  return result;
}

int attend(const Invocation& invocation) {
  JobOptions job = invocation.job;
  job.cancel = &catch_interrupts();
  const bool served = invocation.command->attend(job, invocation.json, invocation.quiet);
  end_if_interrupted();
  return served ? exit_passed : exit_error;
}

int run(int count, const char* const* words) {
  const std::vector<Command> commands = all_commands();
  const Invocation invocation = parse_arguments(commands, count, words);
  if (!invocation.help.empty()) return print(invocation.help, exit_passed);
  if (invocation.command == nullptr) {
    Stream::error().write(invocation.mistake);
    return exit_error;
  }
  if (invocation.command->attend) return attend(invocation);

  Batches batches;
  const Result result = run_job(invocation, batches);
  Stream::error().write(result.messages(style_of(Stream::error(), invocation.quiet)));
  end_if_interrupted();
  const int code = std::max(batches.code, exit_code(result.outcome()));
  // The lines of a stream add up to its result, so only an error has more to say.
  if (invocation.json && batches.count > 0) {
    return result.outcome() == Outcome::error ? print(in_one_line(result.json()), code) : code;
  }
  const std::string shown = invocation.json ? result.json() : result.text(style_of(Stream::output(), invocation.quiet));
  return print(shown, code);
}

}  // namespace
}  // namespace limno::cli

int main(int count, char** words) {
  const int code = limno::cli::run(count, words);
#ifdef __SANITIZE_ADDRESS__
  return code;  // leaks are looked for at a normal exit
#else
  // Nothing is buffered, so there is no call to wait for libraries to take down their threads and caches.
  std::_Exit(code);
#endif
}
