#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "limno/result.h"

// Commands describe themselves in these plain types, so that only arguments.cpp has to compile the option parser.
namespace limno::cli {

struct Argument {
  // Where its value goes. A vector takes any number of them, and a bool makes a flag.
  using Target =
      std::variant<bool*, std::optional<std::size_t>*, std::optional<double>*, std::string*, std::vector<std::string>*,
                   std::filesystem::path*, std::vector<std::filesystem::path>*, Data*, std::vector<Data>*>;

  std::string names;  // "RULES" for a positional one, else such as "--only" or "-o,--output"
  std::string value;  // what the help calls an option's value
  std::string help;
  Target target;
  bool required = false;
  std::string choices;  // the words that a shell offers for it, with spaces between

  bool positional() const { return !names.starts_with('-'); }
  bool takes_many() const {
    return std::visit([]<typename Value>(Value*) { return requires(Value& many) { many.emplace_back(); }; }, target);
  }
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Argument> arguments;               // those of every command are added to them
  std::function<Result(const JobOptions&)> run;  // it owns the targets of the arguments
  // Of a command that may have results along the way: tells it where to send them.
  std::function<void(std::function<void(const Result&)>)> send_batches_to;
  // In place of `run`, for a command that goes on until it is stopped and prints for itself. False if it failed.
  std::function<bool(const JobOptions&, bool json, bool quiet)> attend;
};

// In the order of the help.
std::vector<Command> all_commands();

// init, update, sync and status.
std::vector<Command> workspace_commands();

Command augment_command();
Command serve_command();

inline Argument one_of(std::string choices, Argument argument) {
  argument.choices = std::move(choices);
  return argument;
}

inline Argument rules_argument(std::filesystem::path& rules) { return {"RULES", "", "The rules file", &rules, true}; }

inline Argument data_argument(std::vector<Data>& data) {
  return {"DATA", "", "NAME=PATH, or a PATH whose stem names its source", &data};
}

// The `run` of a command whose arguments point into `options`, a shared pointer to what `job` takes.
template <typename OptionsPtr, typename Job>
std::function<Result(const JobOptions&)> calling(Job job, OptionsPtr options) {
  return [job, options](const JobOptions& common) {
    options->job = common;
    return job(*options);
  };
}

}  // namespace limno::cli
