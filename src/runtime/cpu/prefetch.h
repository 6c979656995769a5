// Prefetching for a loop that reads a long array from first to last.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lockstep::runtime {

inline constexpr std::size_t kPrefetchStep = 128;
// An array shorter than this would fetch only what lies beyond it.
inline constexpr std::size_t kPrefetchWindow = std::size_t{64} << 10;

// Call it once for each `kPrefetchStep` bytes read. A core reads memory faster at several places
// at once than at one, so the next window is asked for as four interleaved parts.
// Forced inline, since GCC drops a call that only prefetches.
[[gnu::always_inline]] inline void prefetch_next_window(const void* reading) {
  constexpr std::uintptr_t kParts = 4;
  const auto address = reinterpret_cast<std::uintptr_t>(reading);
  const std::uintptr_t step = address % kPrefetchWindow / kPrefetchStep;
  const std::uintptr_t wanted = (address / kPrefetchWindow + 1) * kPrefetchWindow +
                                step % kParts * (kPrefetchWindow / kParts) +
                                step / kParts * kPrefetchStep;
  __builtin_prefetch(reinterpret_cast<const void*>(wanted));
  __builtin_prefetch(reinterpret_cast<const void*>(wanted + kPrefetchStep / 2));
}

}  // namespace lockstep::runtime
