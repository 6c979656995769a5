#include "lockstep/device.h"

#include "runtime/choice/device_chooser.h"

namespace lockstep {

Device Device::open(std::string_view name, const DeviceOptions& options) {
  return Device(std::make_shared<runtime::DeviceChooser>(name, options, runtime::system_drivers()));
}

std::vector<DeviceInfo> Device::list() { return runtime::list_devices(runtime::system_drivers()); }

std::string Device::name() const { return chooser_->name(); }

unsigned Device::threads() const { return chooser_->threads().size(); }

Stats Device::stats() const { return chooser_->stats(); }

}  // namespace lockstep
