#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep {

namespace runtime {
class DeviceChooser;
struct Access;
}  // namespace runtime

using WarningHandler = std::function<void(std::string_view message)>;

struct DeviceOptions {
  /// CPU threads, at most 1,024. Zero means one for each core that the process may use.
  unsigned threads = 0;
  /// Hears that `auto` gave up on a GPU. By default the message goes to standard error.
  WarningHandler on_warning = {};
};

struct DeviceInfo {
  std::string name;         ///< What `Device::open` takes, such as "vulkan:0".
  std::string description;  ///< The hardware, and the version of its driver.
  std::string problem;      ///< Why it cannot be used; empty if it can.
  bool software = false;    ///< A GPU emulated on the CPU, which `auto` never takes.
  bool faulty = false;      ///< It has all that is needed, yet did not open or pass its check.
  std::uint32_t wave_size = 0;
  std::uint64_t memory_bytes = 0;
};

struct StageTime {
  std::string name;
  double seconds = 0;
};

/// One of an operation's designs for GPUs. All give the same results.
struct VariantName {
  std::string operation;
  std::string name;
};

/// Totals since the device was opened.
struct Stats {
  std::string device;  ///< Where the latest work ran.
  std::uint64_t dispatches = 0;
  std::uint64_t submits = 0;
  std::uint64_t allocations = 0;
  std::uint64_t bytes_uploaded = 0;
  std::uint64_t bytes_downloaded = 0;
  std::vector<StageTime> stages;
  std::vector<VariantName> variants = {};  ///< Those that have run.
};

/// Where work runs. Copies share one device, and any thread may use them.
class Device {
 public:
  /// `name` is "auto", "cpu", "vulkan[:N]" or "cuda[:N]". A GPU asked for by name opens now, or
  /// throws. "auto" opens one only for work that would gain from it, and falls back to the CPU.
  static Device open(std::string_view name = "auto", const DeviceOptions& options = {});

  /// Opens and checks every device, so this takes as long as the drivers do.
  static std::vector<DeviceInfo> list();

  /// "auto", or the full name of the device.
  std::string name() const;
  unsigned threads() const;
  Stats stats() const;

 private:
  friend struct runtime::Access;
  explicit Device(std::shared_ptr<runtime::DeviceChooser> chooser) : chooser_(std::move(chooser)) {}

  std::shared_ptr<runtime::DeviceChooser> chooser_;
};

}  // namespace lockstep
