// How an option is written, for the manual page and the shell completions.
#pragma once

#include <string>
#include <vector>

#include "common/command.h"

namespace lockstep::cli {

enum class ValueKind { None, Text, Choice, File, Folder };

struct OptionSyntax {
  std::vector<std::string> flags;  // Such as "-l" and "--limit"; none for a positional argument.
  std::string value_name;
  ValueKind value = ValueKind::None;
  bool repeats = false;
  std::string help;
  std::vector<std::string> choices;
};

std::vector<OptionSyntax> syntax_of(const std::vector<Option>& options);

// Those that every subcommand takes, with --help.
std::vector<OptionSyntax> common_syntax();

}  // namespace lockstep::cli
