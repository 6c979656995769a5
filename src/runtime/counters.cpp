#include "runtime/counters.h"

#include <string>

namespace lockstep::runtime {

void Counters::add_time(std::string_view stage, double seconds) {
  const std::lock_guard lock(mutex_);
  for (StageTime& known : stages_) {
    if (known.name == stage) {
      known.seconds += seconds;
      return;
    }
  }
  stages_.push_back({std::string(stage), seconds});
}

Stats Counters::snapshot() const {
  std::vector<VariantName> variants;
  for (const VariantInfo& info : kVariants) {
    if (!ran_[static_cast<std::size_t>(info.variant)]) continue;
    variants.push_back({std::string(name_of(info.operation)), std::string(info.name)});
  }
  const std::lock_guard lock(mutex_);
  return {.device = {},
          .dispatches = dispatches,
          .submits = submits,
          .allocations = allocations,
          .bytes_uploaded = bytes_uploaded,
          .bytes_downloaded = bytes_downloaded,
          .stages = stages_,
          .variants = variants};
}

}  // namespace lockstep::runtime
