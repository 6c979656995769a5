#pragma once

#include "runtime/backend.h"

namespace lockstep::simulator {

// Poisoned host memory, the only kind that a simulated kernel may touch.
class SimulatedMemory : public runtime::Memory {
 public:
  SimulatedMemory(std::size_t bytes, runtime::Placement placement);
  ~SimulatedMemory() override;

  void recycle(std::size_t bytes) override;

 private:
  void* block_;
};

// Throws unless the range lies within one allocation.
void check_range(u64 address, u64 bytes);

// Counts the sectors of the accesses that a wave has made since it last met.
void settle_sectors(u32 wave);

}  // namespace lockstep::simulator
