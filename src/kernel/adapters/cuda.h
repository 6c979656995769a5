// The dialect's memory, wave and workgroup operations as CUDA.
#pragma once

#include "kernel/adapters/cpp.h"

#define SHARED_ARRAY(type, name, size) static __shared__ type name[size]

#define shared_atomic_add(cell, value) atomicAdd(&(cell), value)
#define shared_atomic_min(cell, value) atomicMin(&(cell), value)
#define shared_atomic_max(cell, value) atomicMax(&(cell), value)
#define shared_atomic_or(cell, value) atomicOr(&(cell), value)
#define shared_atomic_compare_swap(cell, expected, desired) atomicCAS(&(cell), expected, desired)
#define shared_atomic_load(cell) (*static_cast<volatile u32*>(&(cell)))

// RESIDENT_GROUPS caps register use, so that this many workgroups fit on one multiprocessor.
#ifdef RESIDENT_GROUPS
#define LOCKSTEP_LAUNCH_BOUNDS __launch_bounds__(kGroupSize, RESIDENT_GROUPS)
#else
#define LOCKSTEP_LAUNCH_BOUNDS __launch_bounds__(kGroupSize)
#endif

#define KERNEL_ENTRY(name, Args)                                                                   \
  extern "C" __global__ void LOCKSTEP_LAUNCH_BOUNDS name##_entry(LaunchHeader header, Args args) { \
    run_kernel(header, args);                                                                      \
  }

namespace lockstep::kernels {

#ifdef LOCKSTEP_PLAIN_LOADS
// Loads without a cache hint: the baseline that read-only loads are measured against.
template <class T>
FUNCTION Loaded<T> load(Ptr<T> p, u32 i) {
  return static_cast<T*>(__cvta_global_to_generic(p.address))[i];
}
#else
// Every load names its cache policy, so the static check can refuse any that does not.
template <class T>
FUNCTION Loaded<T> load(Ptr<T> p, u32 i) {
  if constexpr (std::is_same_v<Loaded<T>, u32x4>) {
    const uint4* cell = reinterpret_cast<const uint4*>(p.address) + i;
    const uint4 value = std::is_const_v<T> ? __ldg(cell) : __ldca(cell);
    return u32x4(value.x, value.y, value.z, value.w);
  } else {
    return std::is_const_v<T> ? __ldg(p.get() + i) : __ldca(p.get() + i);
  }
}
#endif

// Marks the address as global. One cast from an integer would get slower generic accesses.
template <class T>
FUNCTION T* global_cell(Ptr<T> p, u32 i) {
  return static_cast<T*>(__cvta_global_to_generic(p.address)) + i;
}

template <class T>
FUNCTION void store(Ptr<T> p, u32 i, Loaded<T> value) {
  *global_cell(p, i) = static_cast<T>(value);
}

FUNCTION u32 atomic_add(U32Ptr p, u32 i, u32 v) { return atomicAdd(global_cell(p, i), v); }
FUNCTION u32 atomic_min(U32Ptr p, u32 i, u32 v) { return atomicMin(global_cell(p, i), v); }
FUNCTION u32 atomic_max(U32Ptr p, u32 i, u32 v) { return atomicMax(global_cell(p, i), v); }
FUNCTION u32 atomic_and(U32Ptr p, u32 i, u32 v) { return atomicAnd(global_cell(p, i), v); }
FUNCTION u32 atomic_or(U32Ptr p, u32 i, u32 v) { return atomicOr(global_cell(p, i), v); }
FUNCTION u32 atomic_compare_swap(U32Ptr p, u32 i, u32 expected, u32 desired) {
  return atomicCAS(global_cell(p, i), expected, desired);
}

// In PTX, since libcu++'s atomics would take nvcc longer to read than most kernels do.
FUNCTION u32 atomic_load(U32Ptr p, u32 i) {
  u32 v;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(v) : "l"(p.get() + i) : "memory");
  return v;
}
FUNCTION void atomic_store(U32Ptr p, u32 i, u32 v) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" : : "l"(p.get() + i), "r"(v) : "memory");
}

constexpr u32 kWholeWarp = 0xFFFFFFFFu;

FUNCTION u32 wave_size() { return 32u; }
FUNCTION u32 wave_lane() { return threadIdx.x % 32u; }
FUNCTION u32 wave_index() { return threadIdx.x / 32u; }
FUNCTION u32 group_lane() { return threadIdx.x; }
FUNCTION u32 unfolded_group_index() { return blockIdx.x; }
// See `Backend::cap_for_idle_grids`.
FUNCTION bool grids_may_be_capped() { return true; }
FUNCTION bool driver_cuts_loops() { return false; }

FUNCTION void group_barrier() { __syncthreads(); }
// A fence orders only its own thread's atomics with other blocks', so each side needs one.
FUNCTION void device_barrier() {
  asm volatile("fence.acq_rel.gpu;" : : : "memory");
  __syncthreads();
  asm volatile("fence.acq_rel.gpu;" : : : "memory");
}
FUNCTION void wave_barrier() { __syncwarp(); }
FUNCTION u64 wave_ballot(bool vote) { return __ballot_sync(kWholeWarp, vote); }
FUNCTION u32 wave_shuffle(u32 value, u32 from_lane) {
  return __shfl_sync(kWholeWarp, value, from_lane);
}

FUNCTION u32 wave_inclusive_sum(u32 value) {
  UNROLL
  for (u32 distance = 1u; distance < 32u; distance *= 2u) {
    const u32 earlier = __shfl_up_sync(kWholeWarp, value, distance);
    if (wave_lane() >= distance) value += earlier;
  }
  return value;
}

}  // namespace lockstep::kernels
