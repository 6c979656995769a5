#pragma once

#include <optional>
#include <span>
#include <string>

#include "common/command.h"

namespace lockstep::cli {

// A chosen subcommand, with the options that all of them take.
struct Invocation {
  const Command* command = nullptr;
  std::string device = "auto";
  std::optional<std::uint64_t> threads;
  bool stats = false;
};

// Their targets are in `invocation`.
std::vector<Option> common_options(Invocation& invocation);

// Fills the chosen command's options. Returns nothing after printing the help or the version, and
// throws on a mistake.
std::optional<Invocation> parse_command_line(std::span<const Command> commands, int argc,
                                             const char* const* argv);

}  // namespace lockstep::cli
