#include <fmt/format.h>

#include <memory>

#include "common/command.h"
#include "common/output.h"
#include "common/quoting.h"
#include "lockstep/error.h"
#include "lockstep/models.h"

namespace lockstep::cli {
namespace {

struct ModelsArguments {
  std::vector<std::string> words;
  InstallOptions install;
};

std::string model_table(const std::vector<ModelListing>& models) {
  std::string table;
  for (const ModelListing& model : models) {
    const char* state = model.file.empty() ? "missing" : model.is_intact ? "installed" : "altered";
    table += model.file.empty()
                 ? fmt::format("{:<28}{}\n", model.name, state)
                 : fmt::format("{:<28}{:<11}{}\n", model.name, state, escape_controls(model.file));
  }
  return table;
}

Exit run_models(const ModelsArguments& arguments) {
  const std::vector<std::string>& words = arguments.words;
  const InstallOptions& options = arguments.install;
  if (!words.empty() && words.front() == "install") {
    const auto installed = install_models({words.begin() + 1, words.end()}, options);
    write_output(model_table(installed) +
                 "The models are Netflix's, under the BSD-2-Clause-Patent licence.\n");
  } else if (words == std::vector<std::string>{"list"} &&
             (options.source + options.folder).empty()) {
    write_output(model_table(list_models()));
  } else {
    throw Error(
        Error::Kind::InvalidArgument,
        "write 'lockstep models list', or 'lockstep models install' with any names and flags");
  }
  return Exit::Success;
}

}  // namespace

Command models_command() {
  const auto arguments = std::make_shared<ModelsArguments>();
  return {
      .name = "models",
      .help = "List or install Netflix's VMAF models",
      .options = {{"ACTION",
                   "",
                   "list, or install and then any models' names (default: all)",
                   &arguments->words,
                   {"install", "list"}},
                  {"--from", "DIR", "A folder or a mirror's URL, in place of Netflix's repository",
                   &arguments->install.source},
                  {"--to", "DIR", "Where to install (default: lockstep/models in $XDG_DATA_HOME)",
                   &arguments->install.folder}},
      .run = [arguments](const Device&) { return run_models(*arguments); },
      .needs_named_device = false,
      .examples = {"lockstep models list",
                   "lockstep models install vmaf_v0.6.1 --from /mnt/models"}};
}

}  // namespace lockstep::cli
