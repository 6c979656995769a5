#include <memory>

#include "common/command.h"
#include "common/device_table.h"
#include "common/json_reports.h"
#include "common/output.h"

namespace lockstep::cli {
namespace {

Exit list_devices(bool as_json) {
  const std::vector<DeviceInfo> devices = Device::list();
  write_output(as_json ? devices_as_json(devices) + "\n" : device_table(devices));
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
