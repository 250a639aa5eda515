#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "cli/completions.h"
#include "cli/help.h"

namespace limno::cli {
namespace {

constexpr std::size_t most_threads = 4096;

std::size_t parse_count(const std::string& name, const std::string& text) {
  std::uint32_t count = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (problem == std::errc::result_out_of_range) throw CLI::ValidationError(name + " cannot be as large as " + text);
  if (end != text.data() + text.size()) throw CLI::ValidationError(name + " takes a whole number, not '" + text + "'");
  return count;
}

double parse_number(const std::string& name, const std::string& text) {
  double number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc() || end != text.data() + text.size()) {
    throw CLI::ValidationError(name + " takes a number, not '" + text + "'");
  }
  return number;
}

// Stores one word of the command line in an argument's target.
struct Store {
  const std::string& name;
  const std::string& word;

  void operator()(bool* flag) const { *flag = true; }
  void operator()(std::optional<std::size_t>* count) const { *count = parse_count(name, word); }
  void operator()(std::optional<double>* number) const { *number = parse_number(name, word); }
  void operator()(std::string* text) const { *text = word; }
  void operator()(std::filesystem::path* path) const { *path = word; }
  void operator()(Data* data) const { *data = data_from_argument(word); }
  template <typename Value>
  void operator()(std::vector<Value>* values) const {
    (*this)(&values->emplace_back());
  }
};

void add(CLI::App& app, const Argument& argument) {
  if (bool* const* flag = std::get_if<bool*>(&argument.target)) {
    app.add_flag(argument.names, **flag);
    return;
  }
  const auto store = [&argument](const CLI::results_t& words) {
    for (const std::string& word : words) {
      // An unset shell variable must not pass for an option that was left out.
      if (word.empty()) throw CLI::ValidationError(argument.names + " was given an empty value");
      std::visit(Store{argument.names, word}, argument.target);
    }
    return true;
  };
  CLI::Option* const option = app.add_option(argument.names, CLI::callback_t(store));
  option->type_name(argument.value)->required(argument.required);
  if (!argument.takes_many()) return;
  // Each use of an option takes one value, so that `--only a data.csv` leaves the path to DATA. Allowing extra
  // arguments would also make CLI11 take `[ab]` for a list, so a positional one is given a count instead.
  if (argument.positional()) option->expected(1, CLI::detail::expected_max_vector_size - 1);
  option->take_all();
}

// The options of every command.
struct Common {
  Invocation invocation;
  std::string format = "text";
  std::optional<std::size_t> threads;

  std::vector<Argument> arguments() {
    return {
        one_of("text json", {"--format", "FORMAT", "text (the default) or json", &format}),
        {"--threads", "N", "Threads to use (default: one for each core)", &threads},
        {"--memory", "SIZE", "A budget for memory, such as 512MB or 4GB", &invocation.job.memory},
        {"--now", "TIMESTAMP", "What now() reads, such as 2025-01-31T09:00:00Z", &invocation.job.now},
        {"-q,--quiet", "", "Print only what needs attention", &invocation.quiet},
    };
  }

  Invocation finish(const Command& command) && {
    if (format != "text" && format != "json") {
      throw CLI::ValidationError("--format takes text or json, not '" + format + "'");
    }
    if (threads && (*threads == 0 || *threads > most_threads)) {
      throw CLI::ValidationError("--threads takes a whole number from 1 to " + std::to_string(most_threads));
    }
    invocation.command = &command;
    invocation.json = format == "json";
    invocation.job.threads = static_cast<unsigned>(threads.value_or(0));
    return std::move(invocation);
  }
};

Invocation misuse(const std::string& program, std::string problem) {
  // The words came from outside, and are about to reach a terminal.
  std::ranges::replace_if(problem, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return {.mistake = "error[usage]: " + problem + "\n  hint: see '" + program + " --help'\n"};
}

Invocation parse_command(const Command& command, int count, const char* const* words) {
  const std::string program = "limno " + command.name;
  Common common;
  const std::vector<Argument> common_arguments = common.arguments();
  CLI::App app("", program);
  for (const Argument& argument : command.arguments) add(app, argument);
  for (const Argument& argument : common_arguments) add(app, argument);
  try {
    app.parse(count, words);
    return std::move(common).finish(command);
  } catch (const CLI::CallForHelp&) {
    return {.help = command_help(command, common_arguments)};
  } catch (const CLI::ExtrasError&) {
    const std::string word = app.remaining().front();
    return misuse(program, word.starts_with('-') ? "there is no option '" + word + "'"
                                                 : "'" + word + "' is one argument too many");
  } catch (const CLI::ParseError& error) {
    return misuse(program, error.what());
  }
}

Invocation parse_completions(std::span<const Command> commands, int count, const char* const* words) {
  const std::string shell = count == 2 ? words[1] : "";
  if (shell == "--help" || shell == "-h") return {.help = command_help(completions_command(), {})};
  if (auto script = completion_script(shell, commands, Common().arguments())) return {.help = *std::move(script)};
  return misuse("limno completions", "name one shell: bash, zsh or fish");
}

}  // namespace

Invocation parse_arguments(std::span<const Command> commands, int count, const char* const* words) {
  if (count < 2) return {.mistake = program_help(commands)};
  const std::string first = words[1];
  if (first == "--version") return {.help = "limno " + std::string(version()) + "\n"};
  if (first == "--help" || first == "-h" || first == "help") return {.help = program_help(commands)};
  if (first == "completions") return parse_completions(commands, count - 1, words + 1);
  std::string names;
  for (const Command& command : commands) {
    if (command.name == first) return parse_command(command, count - 1, words + 1);
    names += (names.empty() ? "" : ", ") + command.name;
  }
  return misuse("limno", "there is no command '" + first + "'; start with one of " + names);
}

}  // namespace limno::cli
