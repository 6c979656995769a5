// The dialect's memory, wave and workgroup operations for the simulator. Kept light, since every
// kernel variant compiles it.
#pragma once

#include <cstring>

#include "kernel/adapters/cpp.h"
#include "kernel/launch_header.h"
#include "simulator/argument_pointers.h"
#include "simulator/lane.h"
#include "simulator/shared_array.h"

#define SHARED_ARRAY(type, name, size) \
  static ::lockstep::simulator::SharedArray<type, size> name(#name)

#define KERNEL_ENTRY(name, Args)                                              \
  [[maybe_unused]] static const bool registered = [] {                        \
    const auto entry = [](LaunchHeader header, const void* bytes) {           \
      Args args;                                                              \
      std::memcpy(&args, bytes, sizeof(args));                                \
      run_kernel(header, args);                                               \
    };                                                                        \
    const Args marked = simulator::marked_arguments<Args>();                  \
    return simulator::register_kernel(#name, entry, &marked, sizeof(marked)); \
  }();

namespace lockstep::kernels {

using simulator::Site;
using simulator::Touch;

template <class T>
T* checked_cell(Ptr<T> p, u32 i, Touch touch, Site site) {
  simulator::touch_global(p.address, u64{i} * sizeof(T), sizeof(T), touch, site);
  return p.get() + i;
}

template <class T>
Loaded<T> load(Ptr<T> p, u32 i, Site site = {}) {
  return *checked_cell(p, i, Touch::Read, site);
}

template <class T>
void store(Ptr<T> p, u32 i, Loaded<T> value, Site site = {}) {
  *checked_cell(p, i, Touch::Write, site) = static_cast<T>(value);
}

template <class Update>
u32 update_atomically(U32Ptr p, u32 i, Site site, Update update) {
  u32* cell = checked_cell(p, i, Touch::Atomic, site);
  const u32 old = *cell;
  *cell = update(old);
  return old;
}

inline u32 atomic_add(U32Ptr p, u32 i, u32 v, Site site = {}) {
  return update_atomically(p, i, site, [v](u32 old) { return old + v; });
}
inline u32 atomic_min(U32Ptr p, u32 i, u32 v, Site site = {}) {
  return update_atomically(p, i, site, [v](u32 old) { return v < old ? v : old; });
}
inline u32 atomic_max(U32Ptr p, u32 i, u32 v, Site site = {}) {
  return update_atomically(p, i, site, [v](u32 old) { return v > old ? v : old; });
}
inline u32 atomic_and(U32Ptr p, u32 i, u32 v, Site site = {}) {
  return update_atomically(p, i, site, [v](u32 old) { return old & v; });
}
inline u32 atomic_or(U32Ptr p, u32 i, u32 v, Site site = {}) {
  return update_atomically(p, i, site, [v](u32 old) { return old | v; });
}
inline u32 atomic_compare_swap(U32Ptr p, u32 i, u32 expected, u32 desired, Site site = {}) {
  return update_atomically(p, i, site, [=](u32 old) { return old == expected ? desired : old; });
}

inline u32 shared_atomic_add(simulator::SharedCell<u32> cell, u32 v) {
  return cell.update_atomically([v](u32 old) { return old + v; });
}
inline u32 shared_atomic_min(simulator::SharedCell<u32> cell, u32 v) {
  return cell.update_atomically([v](u32 old) { return v < old ? v : old; });
}
inline u32 shared_atomic_max(simulator::SharedCell<u32> cell, u32 v) {
  return cell.update_atomically([v](u32 old) { return v > old ? v : old; });
}
inline u32 shared_atomic_or(simulator::SharedCell<u32> cell, u32 v) {
  return cell.update_atomically([v](u32 old) { return old | v; });
}
inline u32 shared_atomic_compare_swap(simulator::SharedCell<u32> cell, u32 expected, u32 desired) {
  return cell.update_atomically([=](u32 old) { return old == expected ? desired : old; });
}
inline u32 shared_atomic_load(simulator::SharedCell<u32> cell) { return cell.load_atomically(); }

// Workgroups run one at a time, so plain accesses will do.
inline u32 atomic_load(U32Ptr p, u32 i, Site site = {}) { return load(p, i, site); }
inline void atomic_store(U32Ptr p, u32 i, u32 v, Site site = {}) { store(p, i, v, site); }

inline u32 wave_size() { return simulator::running_lane.wave_size; }
inline u32 group_lane() { return simulator::running_lane.index; }
inline u32 wave_lane() { return group_lane() % wave_size(); }
inline u32 wave_index() { return group_lane() / wave_size(); }
inline u32 unfolded_group_index() { return simulator::running_lane.group; }
inline bool grids_may_be_capped() { return true; }
inline bool driver_cuts_loops() { return false; }

inline void group_barrier(Site site = {}) {
  simulator::meet(simulator::Meeting::GroupBarrier, 0, 0, site);
}
inline void device_barrier(Site site = {}) {
  if (simulator::at_device_barrier != nullptr) simulator::at_device_barrier();
  group_barrier(site);
}
inline void wave_barrier(Site site = {}) {
  simulator::meet(simulator::Meeting::WaveBarrier, 0, 0, site);
}
inline u64 wave_ballot(bool vote, Site site = {}) {
  return simulator::meet(simulator::Meeting::Ballot, vote ? 1 : 0, 0, site);
}
inline u32 wave_shuffle(u32 value, u32 from_lane, Site site = {}) {
  return static_cast<u32>(simulator::meet(simulator::Meeting::Shuffle, value, from_lane, site));
}
inline u32 wave_inclusive_sum(u32 value, Site site = {}) {
  return static_cast<u32>(simulator::meet(simulator::Meeting::InclusiveSum, value, 0, site));
}

}  // namespace lockstep::kernels
