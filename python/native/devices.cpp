#include <nanobind/stl/string.h>

#include <algorithm>
#include <cstdlib>

#include "lockstep/device.h"
#include "lockstep/tune.h"
#include "module.h"
#include "warnings.h"

namespace lockstep::python {
namespace {

nb::list list_devices() {
  nb::list devices;
  for (const DeviceInfo& info : without_gil(Device::list)) {
    devices.append(nb::make_tuple(info.name, to_bytes(info.description), to_bytes(info.problem),
                                  info.software, info.wave_size, info.memory_bytes));
  }
  return devices;
}

nb::tuple as_tuple(const Stats& stats) {
  nb::dict stages;
  for (const StageTime& stage : stats.stages) stages[stage.name.c_str()] = stage.seconds;
  return nb::make_tuple(stats.device, stats.dispatches, stats.submits, stats.bytes_uploaded,
                        stats.bytes_downloaded, stages);
}

std::string tune_device(const Device& device, double seconds, const Stop& stop) {
  const auto check = [&](std::string_view /*what*/, double /*done*/) { stop.throw_if_requested(); };
  return without_gil([&] { return tune(device, {seconds, check}).json(); });
}

nb::list variants_that_ran(const Device& device) {
  nb::list variants;
  for (const VariantName& variant : without_gil([&] { return device.stats().variants; })) {
    variants.append(nb::make_tuple(variant.operation, variant.name));
  }
  return variants;
}

// For a forked child. If the fork caught a call part-way, the device's lock may be held.
bool may_hold_gpu(const Device& device) {
  if (device.name() == "cpu") return false;
  if (device.name() != "auto" || was_forked_in_a_call()) return true;
  return std::ranges::count(device.stats().stages, "open", &StageTime::name) != 0;
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::class_<Warnings>(module, "Warnings").def(nb::init<>()).def("take", &Warnings::take);
  nb::class_<Device>(module, "Device")
      .def_prop_ro("name", &Device::name)
      .def_prop_ro("threads", &Device::threads)
      .def("variants", variants_that_ran)
      .def("stats", [](const Device& device) {
        return as_tuple(without_gil([&] { return device.stats(); }));
      });
  module.def("may_hold_gpu", may_hold_gpu);
  module.def(
      "open_device", [](const std::string& name, unsigned threads, const Warnings& warnings) {
        return without_gil([&] { return Device::open(name, {threads, warnings.handler()}); });
      });
  // Ten times as quick as `os.environ`, which writes through to it.
  module.def("device_variable", [] {
    const char* name = std::getenv("LOCKSTEP_DEVICE");
    return nb::steal(PyUnicode_DecodeFSDefault(name != nullptr ? name : ""));
  });
  module.def("tune", tune_device);
  module.def("list_devices", list_devices);
}

}  // namespace lockstep::python
