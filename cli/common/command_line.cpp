#include "common/command_line.h"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "common/output.h"
#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

// CLI11 would read "010" as octal and "-1" as a huge number.
std::uint64_t parse_number(const Option& option, const std::string& text) {
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    throw CLI::ValidationError(
        fmt::format("{} takes a whole number, not '{}'", option.names, text));
  }
  return number;
}

// CLI11 has meanings of its own for "{}", "[a,b]" and "[[aa]]", which change between its versions.
// A last character that no argument can hold hides them all.
std::string shielded(std::string argument) {
  if (argument.ends_with(']') || argument.ends_with('}')) argument += '\0';
  return argument;
}

// CLI11 would show the high minimum of a positional list.
class HelpFormatter final : public CLI::Formatter {
  std::string make_option_usage(const CLI::Option* option) const override {
    return option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
  }
};

// CLI11 compares each new option with all before it, which takes a tenth of a short search. So it
// is told only of those that an argument could name, unless help is wanted.
bool may_be_needed(const Option& option, std::span<const char* const> arguments) {
  if (!option.names.starts_with('-') || option.names.starts_with("-h,")) return true;
  const std::string names = option.names + ",";
  return std::ranges::any_of(arguments, [&](std::string_view argument) {
    if (argument.starts_with("--")) {
      const std::string name(argument.substr(0, argument.find('=')));
      return name == "--help" || names.find(name + ",") != std::string::npos;
    }
    return argument.starts_with('-') && std::ranges::any_of(argument, [&](char letter) {
             return letter == 'h' || names.find(std::string{'-', letter, ','}) != std::string::npos;
           });
  });
}

void add_option(CLI::App& app, const Option& option) {
  if (option.names.starts_with("-h,")) app.set_help_flag("--help", "Print this help and exit");
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag(option.names, **flag, option.help);
    return;
  }
  if (const auto* on_flag = std::get_if<std::function<void()>>(&option.target)) {
    app.add_flag_callback(option.names, *on_flag, option.help)->trigger_on_parse();
    return;
  }
  const auto store = [option](CLI::results_t values) {
    for (std::string& value : values) std::erase(value, '\0');
    if (auto* const* list = std::get_if<std::vector<std::string>*>(&option.target)) {
      **list = std::move(values);
    } else if (auto* const* text = std::get_if<std::string*>(&option.target)) {
      **text = values.back();
    } else {
      *std::get<std::optional<std::uint64_t>*>(option.target) = parse_number(option, values.back());
    }
    return true;
  };
  CLI::Option* added = app.add_option(option.names, CLI::callback_t(store), option.help);
  added->type_name(option.value_name);
  if (added->get_positional()) {
    if (!std::holds_alternative<std::vector<std::string>*>(option.target)) return;
    // A high minimum makes CLI11 take every word, even a subcommand's name; TakeAll never enforces
    // it.
    added->expected(1 << 24, CLI::detail::expected_max_vector_size)->allow_extra_args(false);
    added->option_text("...");
  }
  added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

}  // namespace

std::vector<Option> common_options(Invocation& invocation) {
  return {{"--device",
           "NAME",
           "auto, cpu, vulkan[:N] or cuda[:N] (default: $LOCKSTEP_DEVICE, or auto)",
           &invocation.device,
           {"auto", "cpu", "vulkan", "cuda"}},
          {"--threads", "N", "CPU threads (default: one for each core)", &invocation.threads},
          {"--stats", "", "End standard error with one line of JSON: device, counts and times",
           &invocation.stats}};
}

std::optional<Invocation> parse_command_line(std::span<const Command> commands, int argc,
                                             const char* const* argv) {
  Invocation invocation;
  const char* default_device = std::getenv("LOCKSTEP_DEVICE");
  if (default_device != nullptr && *default_device != '\0') invocation.device = default_device;
  const std::vector<Option> common = common_options(invocation);

  CLI::App app(std::string(kSummary) + ".", "lockstep");
  app.set_version_flag("--version", "lockstep " LOCKSTEP_VERSION);
  app.formatter(std::make_shared<HelpFormatter>());
  app.require_subcommand(0, 1);
  // Setting up every subcommand takes longer than a search of the index.
  const auto named = std::ranges::find(commands, argc > 1 ? argv[1] : "", &Command::name);
  for (const Command& command : named == commands.end() ? commands : std::span(named, 1)) {
    CLI::App* parser = app.add_subcommand(command.name, command.help);
    for (const auto* options : {&command.options, &common}) {
      for (const Option& option : *options) {
        if (may_be_needed(option, std::span(argv, argc))) add_option(*parser, option);
      }
    }
    std::string examples;
    for (const std::string& example : command.examples) examples += "\n  " + example;
    if (!examples.empty()) parser->footer("Examples:" + examples);
    parser->callback([&] { invocation.command = &command; });
  }

  const auto mistake = [&](std::string_view what) {
    const auto chosen = app.get_subcommands();
    const std::string subcommand = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    return Error(Error::Kind::InvalidArgument,
                 fmt::format("{}; see 'lockstep {}--help'", what, subcommand));
  };
  std::vector<std::string> last_first;
  for (int i = argc - 1; i > 0; --i) last_first.push_back(shielded(argv[i]));
  try {
    app.parse(std::move(last_first));
  } catch (const CLI::CallForVersion& version) {
    write_output(std::string(version.what()) + "\n");
    return std::nullopt;
  } catch (const CLI::Success&) {
    write_output(app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-') {
      throw mistake(fmt::format("there is no subcommand '{}'", argv[1]));
    }
    throw mistake(error.what());
  }
  if (invocation.command == nullptr) throw mistake("a subcommand is needed");
  return invocation;
}

}  // namespace lockstep::cli
