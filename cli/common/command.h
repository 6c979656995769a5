// How a subcommand describes itself. The parser, the help, the manual page and the shell
// completions are made from these descriptions, and only command_line.cpp has to compile CLI11.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lockstep/device.h"

namespace lockstep::cli {

enum class Exit { Success = 0, NoMatch = 1, Failure = 2, BelowGate = 3 };

struct Option {
  std::string names;       // "-l,--limit", or a bare word for a positional argument.
  std::string value_name;  // Empty for a flag or a positional argument.
  std::string help;
  // A list takes one value each time its option is given, or all the positional arguments.
  // A function is called each time its flag is given, in order.
  std::variant<bool*, std::string*, std::optional<std::uint64_t>*, std::vector<std::string>*,
               std::function<void()>>
      target;
  std::vector<std::string> choices = {};  // What a shell offers; other values may be valid too.
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Option> options;  // Their targets live as long as `run` does.
  std::function<Exit(const Device&)> run;
  bool needs_named_device = true;
  std::vector<std::string> examples = {};  // Whole lines for a shell.
};

inline constexpr const char* kSummary =
    "Data-parallel algorithms that give the same bits on every device";

// In the order of their names.
std::vector<Command> all_commands();

Command completions_command();
Command devices_command();
Command find_command();
Command index_command();
Command manual_command();
Command models_command();
Command quality_command();
Command rollout_command();
Command selftest_command();
Command sort_command();
Command tune_command();
Command uniq_command();

}  // namespace lockstep::cli
