// A simulated GPU that `auto` takes for a real one, and that fails on demand.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lockstep/device.h"

namespace lockstep::testing {

// `Download` strikes in the middle of an array that comes back in chunks.
enum class Fault { None, Open, Compile, Allocate, Submit, Download, WrongAnswer, WrongLongAnswer };

struct FaultyMachine {
  // It may be changed while a device is open.
  Fault fault = Fault::None;
  bool software = false;
  int opens = 0;
  std::vector<std::string> warnings = {};

  // The GPU is named "gpu:0". The machine must outlive the device.
  Device open(std::string_view name);
  std::vector<DeviceInfo> list();
};

}  // namespace lockstep::testing
