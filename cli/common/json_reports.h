#pragma once

#include <span>
#include <string>

#include "lockstep/device.h"

namespace lockstep::cli {

std::string devices_as_json(std::span<const DeviceInfo> devices);

// On one line.
std::string stats_as_json(const Device& device, double total_seconds);

}  // namespace lockstep::cli
