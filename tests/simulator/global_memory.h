#pragma once

#include <span>
#include <string_view>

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

// Zero if `address` lies in none.
u64 end_of_allocation(u64 address);

// Throws unless the range lies within one allocation.
void check_range(u64 address, u64 bytes);

// Throws unless each pointer among `args` is readable, or is an `OptionalPtr` and null. A driver
// may load through one that no lane uses. `marked_args` holds the words of `marked_arguments`.
void check_argument_pointers(std::string_view kernel, std::span<const u64> marked_args,
                             const void* args);

}  // namespace lockstep::simulator
