#pragma once

#include <span>
#include <string>

#include "lockstep/device.h"

namespace lockstep::cli {

// A line for each: what it is, and why it cannot be used if it cannot.
std::string device_table(std::span<const DeviceInfo> devices);

}  // namespace lockstep::cli
