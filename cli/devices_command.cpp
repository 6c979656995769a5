#include <fmt/core.h>

#include <memory>

#include "command.h"
#include "json_reports.h"
#include "output.h"
#include "quoting.h"

namespace lockstep::cli {
namespace {

std::string describe(const DeviceInfo& device) {
  if (!device.problem.empty()) {
    return device.description + (device.description.empty() ? "" : ": ") + device.problem;
  }
  std::string text = fmt::format("{}, {:.1f} GiB", device.description,
                                 static_cast<double>(device.memory_bytes) / (1 << 30));
  if (device.wave_size != 0) text += fmt::format(", waves of {}", device.wave_size);
  if (device.software) text += "; software, so 'auto' never takes it";
  return text;
}

Exit list_devices(bool as_json) {
  const std::vector<DeviceInfo> devices = Device::list();
  if (as_json) {
    write_output(devices_as_json(devices) + "\n");
    return Exit::Success;
  }
  for (const DeviceInfo& device : devices) {
    write_output(fmt::format("{:<10}{:<10}{}\n", device.name,
                             device.problem.empty() ? "usable" : "unusable",
                             escape_controls(describe(device))));
  }
  return Exit::Success;
}

}  // namespace

Command devices_command() {
  const auto as_json = std::make_shared<bool>(false);
  return {.name = "devices",
          .help = "List the devices that can be used, and why the others cannot",
          .options = {{"--json", "", "Print JSON", as_json.get()}},
          .run = [as_json](const Device&) { return list_devices(*as_json); },
          // It must work when $LOCKSTEP_DEVICE names the device that does not.
          .needs_named_device = false};
}

}  // namespace lockstep::cli
