// What one wave-wide memory access costs a GPU. Fibers and machine code are both counted here.
#pragma once

#include <span>

#include "simulator/lane.h"

namespace lockstep::simulator {

enum class Space { Global, Shared };

// Counts the sectors, bank conflicts and collisions of an access to `bytes` at each address.
void count_wave_access(Space space, Touch touch, u32 bytes, std::span<const u64> addresses);

// Adds the running lane's address to the wave-wide access that it is part of: the n-th time that
// each lane of a wave passes one line makes one access.
void log_lane_access(Space space, Touch touch, u32 bytes, u64 address, Site site);
// Counts the accesses that a wave has logged since it last met.
void settle_accesses(u32 wave);

// Counts a workgroup, by the global traffic during its own lifetime.
class GroupTally {
 public:
  GroupTally();
  GroupTally(const GroupTally&) = delete;
  GroupTally& operator=(const GroupTally&) = delete;
  ~GroupTally();

 private:
  u64 read_before_;
  u64 written_before_;
};

// Ends a dispatch's counts.
void count_dispatch();

}  // namespace lockstep::simulator
