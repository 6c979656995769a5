// The manual page, in the macros of man(7).
#include <fmt/format.h>

#include <string_view>

#include "common/command.h"
#include "common/option_syntax.h"
#include "common/output.h"

namespace lockstep::cli {
namespace {

struct Entry {
  std::string_view term;
  std::string_view meaning;
};

constexpr Entry kEnvironment[] = {
    {"CUDA_VISIBLE_DEVICES", "Keeps auto off the NVIDIA cards that it hides, through Vulkan too"},
    {"LOCKSTEP_DEVICE", "The default of --device"},
    {"LOCKSTEP_HASH_SEED", "Fixes the seed of the hash tables, on which no result depends"},
    {"LOCKSTEP_MODEL_PATH", "Folders of VMAF models, separated by colons"},
    {"LOCKSTEP_SIMD", "On x86-64, caps the CPU's vectors at baseline, sse4, avx2 or avx512"},
    {"LOCKSTEP_VARIANTS", "Forces variants of GPU operations, as in sort=ballot,scan=two_pass"},
    {"NO_COLOR", "Turns off the colours of find --interactive"},
    {"TMPDIR", "Holds temporary files, such as the copy of a piped clip (default: /tmp)"},
    {"XDG_CACHE_HOME",
     "Holds the default index, lockstep/paths.index, and what tune stores (default: ~/.cache)"},
    {"XDG_DATA_HOME", "Holds more VMAF models, in lockstep/models (default: ~/.local/share)"}};

constexpr Entry kExitStatus[] = {{"0", "Success"},
                                 {"1", "No path matched"},
                                 {"2", "An error, which one line on standard error names"},
                                 {"3", "A score is below what --fail-below allows"}};

// Otherwise these would be set as typographers' characters, which no shell takes when pasted.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char character : text) {
    switch (character) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      default:
        escaped += character;
    }
  }
  return escaped;
}

std::string bold(std::string_view text) { return fmt::format("\\fB{}\\fR", roff(text)); }

std::string item(const std::string& term, std::string_view meaning) {
  return fmt::format(".TP\n{}\n{}.\n", term, roff(meaning));
}

std::string term_of(const OptionSyntax& option) {
  std::string term;
  for (const std::string& flag : option.flags) term += (term.empty() ? "" : ", ") + bold(flag);
  if (option.value == ValueKind::None) return term;
  if (!term.empty()) term += ' ';
  return fmt::format("{}\\fI{}\\fR{}", term, roff(option.value_name),
                     option.flags.empty() && option.repeats ? "..." : "");
}

std::string usage_of(const Command& command) {
  std::string usage = bold("lockstep " + command.name) + " [\\fIOPTION\\fR]...";
  for (const OptionSyntax& option : syntax_of(command.options)) {
    if (option.flags.empty()) usage.append(" ").append(term_of(option));
  }
  return usage + "\n";
}

std::string section_of(const Command& command) {
  std::string section = fmt::format(".SS lockstep {}\n{}.\n", command.name, roff(command.help));
  for (const OptionSyntax& option : syntax_of(command.options)) {
    section += item(term_of(option), option.help);
  }
  if (command.examples.empty()) return section;
  section += ".PP\n.EX\n";
  for (const std::string& example : command.examples) section += roff("$ " + example) + "\n";
  return section + ".EE\n";
}

std::string manual_page() {
  const std::vector<Command> commands = all_commands();
  // No date, so that builds repeat; no hyphenation, which would break flags.
  std::string page = fmt::format(
      ".TH LOCKSTEP 1 \"\" \"Lockstep {}\"\n.nh\n.ad l\n.SH NAME\nlockstep \\- {}\n.SH SYNOPSIS\n",
      LOCKSTEP_VERSION, roff(kSummary));
  for (const Command& command : commands) page += usage_of(command) + ".br\n";
  page += bold("lockstep --version") + "\n.SH DESCRIPTION\n";
  page += roff(
      "Each subcommand runs on the CPU or on a GPU, through Vulkan or CUDA, and its results do\n"
      "not depend on which, nor on the number of threads.\n"
      "In place of a file, - is standard input.\n"
      "Results go to standard output, and output files appear whole or not at all.\n");
  page += ".SH OPTIONS\nEvery subcommand takes these.\n";
  for (const OptionSyntax& option : common_syntax()) page += item(term_of(option), option.help);
  page += ".SH SUBCOMMANDS\n";
  for (const Command& command : commands) page += section_of(command);
  page += ".SH ENVIRONMENT\n";
  for (const Entry& entry : kEnvironment) page += item(bold(entry.term), entry.meaning);
  page += ".SH EXIT STATUS\n";
  for (const Entry& entry : kExitStatus) page += item(bold(entry.term), entry.meaning);
  return page + ".SH SEE ALSO\nThe docs folder of the source has a page for each subject.\n";
}

}  // namespace

Command manual_command() {
  return {.name = "manual",
          .help = "Print the manual page, for man to show",
          .options = {},
          .run =
              [](const Device&) {
                write_output(manual_page());
                return Exit::Success;
              },
          .needs_named_device = false,
          .examples = {"lockstep manual | man -l -"}};
}

}  // namespace lockstep::cli
