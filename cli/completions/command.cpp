// Completion scripts for bash, zsh and fish.
#include <fmt/format.h>

#include <memory>
#include <string_view>

#include "common/command.h"
#include "common/option_syntax.h"
#include "common/output.h"
#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

std::vector<OptionSyntax> all_options_of(const Command& command) {
  std::vector<OptionSyntax> options = syntax_of(command.options);
  for (OptionSyntax& option : common_syntax()) options.push_back(std::move(option));
  return options;
}

std::string joined(const std::vector<std::string>& words, const char* separator = " ") {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : separator) + word;
  return text;
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char character : text) {
    if (special.find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

// All three shells read this alike.
std::string shell_word(std::string_view text) {
  return fmt::format("\"{}\"", with_backslashes(text, "\\\"$"));
}

std::string bash_offer(const OptionSyntax& option) {
  switch (option.value) {
    case ValueKind::Choice:
      return "offer=(-W " + shell_word(joined(option.choices)) + ")";
    case ValueKind::File:
      return "offer=(-f)";
    case ValueKind::Folder:
      return "offer=(-d)";
    default:
      return "offer=()";
  }
}

std::string bash_case(const Command& command) {
  std::string cases;
  std::string positional = "offer=()";
  std::vector<std::string> flags;
  for (const OptionSyntax& option : all_options_of(command)) {
    flags.insert(flags.end(), option.flags.begin(), option.flags.end());
    if (option.flags.empty()) {
      positional = bash_offer(option);
    } else if (option.value != ValueKind::None) {
      cases += fmt::format("      {}) {} ;;\n", joined(option.flags, " | "), bash_offer(option));
    }
  }
  return fmt::format(R"(    {})
      case $previous in
{}      *) if [[ $word == -* ]]; then offer=(-W {}); else {}; fi ;;
      esac
      ;;
)",
                     command.name, cases, shell_word(joined(flags)), positional);
}

// It keeps to bash 3.2, which macOS has, and needs nothing of bash-completion.
std::string bash_script(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += command.name + " ";
    cases += bash_case(command);
  }
  return fmt::format(R"(_lockstep() {{
  local word=$2 previous=$3 offer=() candidate
  # Bash splits --flag=value at the equals sign.
  if [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if ((COMP_CWORD == 1)); then
    offer=(-W "{}--help --version")
  else
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi

  COMPREPLY=()
  ((${{#offer[@]}} > 0)) || return 0
  # Readline's own completion of names knows about quotes, tildes and variables.
  if [[ ${{offer[0]}} == -f ]] && compopt -o default 2>/dev/null; then return 0; fi
  if [[ ${{offer[0]}} == -d ]] && compopt -o dirnames 2>/dev/null; then return 0; fi
  while IFS= read -r candidate; do
    COMPREPLY+=("$candidate")
  done < <(compgen "${{offer[@]}}" -- "$word")
}}
complete -F _lockstep lockstep
)",
                     names, cases);
}

// What follows the option in a specification for _arguments.
std::string zsh_value(const OptionSyntax& option) {
  const std::string message = fmt::format(":{}:", with_backslashes(option.value_name, ":"));
  switch (option.value) {
    case ValueKind::None:
      return "";
    case ValueKind::Choice:
      return message + "(" + joined(option.choices) + ")";
    case ValueKind::File:
      return message + "_files";
    case ValueKind::Folder:
      return message + "_files -/";
    default:
      return message + " ";
  }
}

std::string zsh_case(const Command& command) {
  std::vector<std::string> words = {"_arguments -s -S"};
  for (const OptionSyntax& option : all_options_of(command)) {
    const std::string repeats = option.repeats ? "*" : "";
    if (option.flags.empty()) words.push_back(shell_word(repeats + zsh_value(option)));
    for (const std::string& flag : option.flags) {
      const char* joint = option.value == ValueKind::None ? "" : flag.size() == 2 ? "+" : "=";
      words.push_back(
          shell_word(fmt::format("{}{}{}[{}]{}", repeats, flag, joint,
                                 with_backslashes(option.help, "\\[]"), zsh_value(option))));
    }
  }
  return fmt::format("  {})\n    {}\n    ;;\n", command.name, joined(words, " \\\n      "));
}

std::string zsh_script(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("      {}\n", shell_word(command.name + ":" + command.help));
    cases += zsh_case(command);
  }
  return fmt::format(R"(#compdef lockstep

_lockstep() {{
  if ((CURRENT == 2)); then
    local -a subcommands=(
{}    )
    if [[ $PREFIX == -* ]]; then
      compadd -- --help --version
    else
      _describe subcommand subcommands
    fi
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}

# The file may be loaded from $fpath on the first completion, or sourced.
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _lockstep "$@"
else
  compdef _lockstep lockstep
fi
)",
                     names, cases);
}

std::string fish_line(const Command& command, const OptionSyntax& option) {
  std::string line = fmt::format("complete -c lockstep -n '__lockstep_runs {}'", command.name);
  for (const std::string& flag : option.flags) {
    line += flag.size() == 2 ? " -s " + flag.substr(1) : " -l " + flag.substr(2);
  }
  if (!option.flags.empty()) {
    line += " -d " + shell_word(option.help);
    if (option.value != ValueKind::None) line += option.value == ValueKind::File ? " -r" : " -x";
  }
  switch (option.value) {
    case ValueKind::Choice:
      return line + " -a " + shell_word(joined(option.choices)) + "\n";
    case ValueKind::File:
      return line + " -F\n";
    case ValueKind::Folder:
      return line + " -a '(__fish_complete_directories)'\n";
    default:
      return option.flags.empty() ? "" : line + "\n";
  }
}

std::string fish_script(const std::vector<Command>& commands) {
  std::string script = R"(function __lockstep_runs
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end

complete -c lockstep -f
complete -c lockstep -n __lockstep_runs -l help -d 'List the subcommands'
complete -c lockstep -n __lockstep_runs -l version -d 'Print the version'
)";
  for (const Command& command : commands) {
    script += fmt::format("\ncomplete -c lockstep -n __lockstep_runs -a {} -d {}\n", command.name,
                          shell_word(command.help));
    for (const OptionSyntax& option : all_options_of(command)) script += fish_line(command, option);
  }
  return script;
}

std::string script_for(const std::string& shell) {
  if (shell == "bash") return bash_script(all_commands());
  if (shell == "zsh") return zsh_script(all_commands());
  if (shell == "fish") return fish_script(all_commands());
  throw Error(Error::Kind::InvalidArgument,
              shell.empty()
                  ? "a shell is needed: bash, zsh or fish"
                  : fmt::format("there are no completions for '{}'; use bash, zsh or fish", shell));
}

}  // namespace

Command completions_command() {
  const auto shell = std::make_shared<std::string>();
  return {
      .name = "completions",
      .help = "Print the script that lets a shell complete this command",
      .options = {{"SHELL", "", "bash, zsh or fish", shell.get(), {"bash", "zsh", "fish"}}},
      .run =
          [shell](const Device&) {
            write_output(script_for(*shell));
            return Exit::Success;
          },
      .needs_named_device = false,
      .examples = {"source <(lockstep completions bash)", "lockstep completions fish | source"}};
}

}  // namespace lockstep::cli
