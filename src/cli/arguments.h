#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace limno::cli {

// What the command line asks for.
struct Invocation {
  const Command* command = nullptr;  // with its arguments filled in; null when there is only `help` or a `mistake`
  std::string help;                  // or the version, or a completion script
  std::string mistake;

  JobOptions job;
  bool json = false;
  bool quiet = false;
};

Invocation parse_arguments(std::span<const Command> commands, int count, const char* const* words);

}  // namespace limno::cli
