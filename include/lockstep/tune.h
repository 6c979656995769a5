#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/device.h"

namespace lockstep {

struct TuneOptions {
  /// Less time means smaller inputs. Every variant is timed even if that takes longer.
  double seconds = 30;
  /// Hears what is being timed, and the share of the work that is done. It may throw, to stop.
  std::function<void(std::string_view what, double done)> on_progress = {};
};

struct TimedVariant {
  std::string name;
  double seconds = 0;
};

/// One operation on `items` 32-bit items that lie on the device. Times are medians.
struct TimedSize {
  std::uint64_t items = 0;
  std::string chosen;
  std::vector<TimedVariant> variants;
  double cpu_seconds = 0;
  double one_thread_seconds = 0;
};

struct TunedOperation {
  std::string name;
  std::vector<TimedSize> sizes;  ///< Ascending, and never empty.
};

struct Tuning {
  std::string device;
  std::string description;
  bool software = false;
  unsigned threads = 0;
  double open_seconds = 0;  ///< Loading the driver, opening the device, and its first sort.
  double submit_seconds = 0;
  double upload_bytes_per_second = 0;
  double download_bytes_per_second = 0;
  double copy_bytes_per_second = 0;  ///< Within the device, reads and writes together.
  std::vector<TunedOperation> operations;
  std::string file;  ///< Where it is stored; empty if it is not.

  /// Each operation also has the `chosen` and `variants` of its largest size.
  std::string json() const;
};

/// Times each operation's variants on the device that holds `device`'s buffers, and throws unless
/// they all give the CPU's results. For a GPU it then stores the winners, and the figures that
/// `auto` weighs, for this and later processes; if it cannot, it warns.
Tuning tune(const Device& device, const TuneOptions& options = {});

namespace detail {

/// As few sets as hold every variant, each with at most one for an operation.
std::vector<std::vector<VariantName>> variant_sets();

/// Runs `work` with these variants forced on the device that holds `device`'s buffers.
void with_variants(const Device& device, std::span<const VariantName> variants,
                   const std::function<void()>& work);

}  // namespace detail
}  // namespace lockstep
