#include "common/device_table.h"

#include <fmt/format.h>

#include "common/quoting.h"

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

}  // namespace

std::string device_table(std::span<const DeviceInfo> devices) {
  std::string table;
  for (const DeviceInfo& device : devices) {
    table +=
        fmt::format("{:<10}{:<10}{}\n", device.name, device.problem.empty() ? "usable" : "unusable",
                    escape_controls(describe(device)));
  }
  return table;
}

}  // namespace lockstep::cli
