// The CPU sort's scratch memory: a partition buffer with room for every record, and per-thread
// scratch of about the size of an L2 cache.
#pragma once

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "runtime/cpu/parallel.h"

namespace lockstep::sorting {

inline constexpr std::size_t kCacheLineBytes = 64;

constexpr std::size_t round_to_cache_lines(std::size_t bytes) {
  return (bytes + kCacheLineBytes - 1) / kCacheLineBytes * kCacheLineBytes;
}

// Localities for `__builtin_prefetch`.
inline constexpr int kToL1 = 3;
inline constexpr int kToL2 = 2;

// Prefetches `Bytes` bytes, starting `bytes_ahead` past `from`. The address need not be valid.
template <std::size_t Bytes, int Locality = kToL1>
[[gnu::always_inline]] inline void prefetch(const void* from, std::size_t bytes_ahead = 0) {
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(from) + bytes_ahead;
#pragma GCC unroll 32
  for (std::size_t line = 0; line < Bytes; line += kCacheLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(first + line), 0, Locality);
  }
}

inline std::size_t thread_count() {
  return static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
}

// Allocates consecutive arrays from scratch memory, each aligned to a cache line.
class BumpAllocator {
 public:
  explicit BumpAllocator(std::byte* memory) : next_(memory) {}

  template <class T>
  T* take(std::size_t count) {
    T* const taken = reinterpret_cast<T*>(next_);
    next_ += round_to_cache_lines(count * sizeof(T));
    return taken;
  }

 private:
  std::byte* next_;
};

// An equal slice of scratch memory for each thread of the arena.
class ThreadScratch {
 public:
  // `count` is 1 for work that stays on the calling thread, and otherwise `thread_count()`.
  ThreadScratch(std::byte* memory, std::size_t bytes_each, std::size_t count)
      : memory_(memory), bytes_each_(bytes_each), shared_(count > 1) {}

  // The calling thread's slice. Do not hold it across a parallel loop: while the thread waits, it
  // may steal another task that uses the same slice.
  std::byte* local() const {
    return memory_ + (shared_ ? tbb::this_task_arena::current_thread_index() * bytes_each_ : 0);
  }

 private:
  std::byte* memory_;
  std::size_t bytes_each_;
  bool shared_;
};

// The output of a partition. An offset follows from the position in the input, so disjoint ranges
// use disjoint memory and can be partitioned concurrently. One cache line of padding for every
// `kMinRange` records lets each range that long start aligned.
class PartitionBuffer {
 public:
  static constexpr std::size_t kMinRange = 4096;

  static constexpr std::size_t offset_of(std::size_t position, std::size_t record_bytes) {
    return round_to_cache_lines(position * record_bytes + position / kMinRange * kCacheLineBytes);
  }

  PartitionBuffer(std::byte* memory, std::size_t record_bytes, std::size_t origin = 0)
      : memory_(memory), record_bytes_(record_bytes), origin_(origin) {}

  PartitionBuffer from(std::size_t position) const {
    return {memory_, record_bytes_, origin_ + position};
  }
  std::byte* at(std::size_t position) const {
    return memory_ + offset_of(origin_ + position, record_bytes_);
  }

 private:
  std::byte* memory_;
  std::size_t record_bytes_;
  std::size_t origin_;
};

// Splits `total` items into `count` contiguous stripes of nearly equal size.
struct Stripes {
  std::size_t total;
  std::size_t count;

  static Stripes of(std::size_t total, std::size_t shortest, std::size_t most) {
    return {total, std::clamp<std::size_t>(total / shortest, 1, most)};
  }

  std::size_t begin(std::size_t stripe) const { return total * stripe / count; }
  std::size_t size(std::size_t stripe) const { return begin(stripe + 1) - begin(stripe); }
};

// Calls `work(first, count)` in parallel on pieces of a range, for memory-bound passes. A short
// range is one piece, and stays on the calling thread.
template <class Work>
void for_each_piece(std::size_t size, Work work) {
  constexpr std::size_t kMinPiece = std::size_t{1} << 17;
  if (size < 2 * kMinPiece) return work(std::size_t{0}, size);
  const Stripes pieces = Stripes::of(size, kMinPiece, 8 * thread_count());
  runtime::parallel_for_each(
      pieces.count, [&](std::size_t piece) { work(pieces.begin(piece), pieces.size(piece)); });
}

}  // namespace lockstep::sorting
