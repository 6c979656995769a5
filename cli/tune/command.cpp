#include <fmt/format.h>

#include <memory>

#include "common/command.h"
#include "common/output.h"
#include "common/quoting.h"
#include "lockstep/tune.h"

namespace lockstep::cli {
namespace {

struct TuneArguments {
  std::optional<std::uint64_t> seconds;
  bool json = false;
};

std::string rows_of(const Tuning& tuning, const std::string& operation, const TimedSize& size) {
  std::string rows;
  for (const TimedVariant& variant : size.variants) {
    const double bytes_per_second = 4 * static_cast<double>(size.items) / variant.seconds;
    rows += fmt::format("{:<11}{:>10}  {} {:<10}{:>11.3f}{:>9.2f}{:>9.3f}{:>10.3f}{:>10.2f}\n",
                        operation, size.items, variant.name == size.chosen ? '*' : ' ',
                        variant.name, variant.seconds * 1e3, bytes_per_second / 1e9,
                        bytes_per_second / tuning.copy_bytes_per_second, size.cpu_seconds * 1e3,
                        size.cpu_seconds / variant.seconds);
  }
  return rows;
}

std::string tuning_table(const Tuning& tuning) {
  std::string text = fmt::format(
      "{}  {}\nOpening {:.0f} ms; a submit {:.0f} us\n"
      "GB/s: upload {:.1f}, download {:.1f}, a copy within the device {:.1f} (read and "
      "written)\n\n",
      tuning.device, escape_controls(tuning.description), tuning.open_seconds * 1e3,
      tuning.submit_seconds * 1e6, tuning.upload_bytes_per_second / 1e9,
      tuning.download_bytes_per_second / 1e9, tuning.copy_bytes_per_second / 1e9);
  text += fmt::format("{:<11}{:>10}    {:<10}{:>11}{:>9}{:>9}{:>10}{:>10}\n", "Operation", "Items",
                      "Variant", "ms", "GB/s in", "Of copy", "CPU ms", "Over CPU");
  for (const TunedOperation& operation : tuning.operations) {
    for (const TimedSize& size : operation.sizes) text += rows_of(tuning, operation.name, size);
  }
  text += fmt::format("\n* is chosen. Items have 32 bits and lie on the device. CPU threads: {}.\n",
                      tuning.threads);
  if (tuning.device == "cpu") text += "The CPU has no variants, so nothing is stored.\n";
  if (!tuning.file.empty()) text += fmt::format("Stored in {}\n", escape_controls(tuning.file));
  return text;
}

Exit run_tune(const Device& device, const TuneArguments& arguments) {
  Progress progress;
  TuneOptions options;
  if (arguments.seconds) options.seconds = static_cast<double>(*arguments.seconds);
  options.on_progress = [&](std::string_view what, double done) {
    progress.update([&] { return fmt::format("{:.0f}%: {}", 100 * done, what); });
  };
  const Tuning tuning = tune(device, options);
  write_output(arguments.json ? tuning.json() + "\n" : tuning_table(tuning));
  return Exit::Success;
}

}  // namespace

Command tune_command() {
  const auto arguments = std::make_shared<TuneArguments>();
  return {
      .name = "tune",
      .help = "Time each operation's variants on a GPU, and store the winners for later runs",
      .options = {{"--seconds", "N", "About how long to take (default: 30)", &arguments->seconds},
                  {"--json", "", "Print JSON instead of a table", &arguments->json}},
      .run = [arguments](const Device& device) { return run_tune(device, *arguments); },
      .examples = {"lockstep tune", "lockstep tune --device vulkan --seconds 5 --json"}};
}

}  // namespace lockstep::cli
