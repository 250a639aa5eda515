#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/command.h"

namespace limno::cli {

// For the help and the scripts alone: it is no job, and takes no common option.
Command completions_command();

// What makes `shell` complete the commands, their options and their values. Nothing for an unknown shell.
std::optional<std::string> completion_script(std::string_view shell, std::span<const Command> commands,
                                             std::span<const Argument> common);

}  // namespace limno::cli
