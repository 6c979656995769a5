#include "common/option_syntax.h"

#include <algorithm>
#include <string_view>

#include "common/command_line.h"

namespace lockstep::cli {
namespace {

constexpr std::string_view kFileValues[] = {"FILE", "INDEX", "SCENARIO", "STATE"};

ValueKind kind_of(const OptionSyntax& option) {
  if (option.value_name.empty()) return ValueKind::None;
  if (!option.choices.empty()) return ValueKind::Choice;
  if (std::ranges::count(kFileValues, option.value_name) != 0) return ValueKind::File;
  return option.value_name == "DIR" ? ValueKind::Folder : ValueKind::Text;
}

std::vector<std::string> flags_of(const std::string& names) {
  std::vector<std::string> flags;
  for (std::size_t start = 0; start < names.size(); start += flags.back().size() + 1) {
    flags.push_back(names.substr(start, names.find(',', start) - start));
  }
  return flags;
}

}  // namespace

std::vector<OptionSyntax> syntax_of(const std::vector<Option>& options) {
  std::vector<OptionSyntax> all;
  for (const Option& option : options) {
    const bool is_positional = !option.names.starts_with('-');
    OptionSyntax& syntax = all.emplace_back();
    if (!is_positional) syntax.flags = flags_of(option.names);
    syntax.value_name = is_positional ? option.names : option.value_name;
    syntax.repeats = std::holds_alternative<std::vector<std::string>*>(option.target);
    syntax.help = option.help;
    syntax.choices = option.choices;
    syntax.value = kind_of(syntax);
  }
  return all;
}

std::vector<OptionSyntax> common_syntax() {
  Invocation unused;
  std::vector<Option> options = common_options(unused);
  options.push_back({"--help", "", "Print a summary of the options and exit", [] {}});
  return syntax_of(options);
}

}  // namespace lockstep::cli
