// How the CPU path divides its scratch: a pool with room for every record, and a desk for each
// thread that is about the size of its second-level cache.
#pragma once

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "runtime/cpu/parallel.h"

namespace lockstep::sorting {

inline constexpr std::size_t kLineBytes = 64;

constexpr std::size_t whole_lines(std::size_t bytes) {
  return (bytes + kLineBytes - 1) / kLineBytes * kLineBytes;
}

// Asks for memory that is needed soon. It may lie past the end of any array.
template <std::size_t Bytes>
void prefetch(const void* from, std::size_t bytes_ahead = 0) {
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(from) + bytes_ahead;
#pragma GCC unroll 32
  for (std::size_t line = 0; line < Bytes; line += kLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(first + line), 0, 3);
  }
}

inline std::size_t thread_count() {
  return static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
}

// Cuts consecutive arrays out of scratch, each on a cache line of its own.
class Carver {
 public:
  explicit Carver(std::byte* memory) : next_(memory) {}

  template <class T>
  T* take(std::size_t count) {
    T* const taken = reinterpret_cast<T*>(next_);
    next_ += whole_lines(count * sizeof(T));
    return taken;
  }

 private:
  std::byte* next_;
};

class Desks {
 public:
  // `count` is 1 for work that stays on the calling thread, and otherwise `thread_count()`.
  Desks(std::byte* memory, std::size_t bytes_each, std::size_t count)
      : memory_(memory), bytes_each_(bytes_each), shared_(count > 1) {}

  // A thread that waits for parallel work may take up other work, so finish with the desk first.
  std::byte* mine() const {
    return memory_ + (shared_ ? tbb::this_task_arena::current_thread_index() * bytes_each_ : 0);
  }

 private:
  std::byte* memory_;
  std::size_t bytes_each_;
  bool shared_;
};

// Each record has its own place in the pool, so ranges that do not overlap never share any of it.
// Places are spaced a little wider than records, so that any long range can start on a cache line.
class Pool {
 public:
  static constexpr std::size_t kShortestRange = 4096;

  static constexpr std::size_t offset_of(std::size_t position, std::size_t record_bytes) {
    return whole_lines(position * record_bytes + position / kShortestRange * kLineBytes);
  }

  Pool(std::byte* memory, std::size_t record_bytes, std::size_t origin = 0)
      : memory_(memory), record_bytes_(record_bytes), origin_(origin) {}

  Pool from(std::size_t position) const { return {memory_, record_bytes_, origin_ + position}; }
  std::byte* at(std::size_t position) const {
    return memory_ + offset_of(origin_ + position, record_bytes_);
  }

 private:
  std::byte* memory_;
  std::size_t record_bytes_;
  std::size_t origin_;
};

// Nearly equal parts of a range.
struct Stripes {
  std::size_t total;
  std::size_t count;

  static Stripes of(std::size_t total, std::size_t shortest, std::size_t most) {
    return {total, std::clamp<std::size_t>(total / shortest, 1, most)};
  }

  std::size_t begin(std::size_t stripe) const { return total * stripe / count; }
  std::size_t size(std::size_t stripe) const { return begin(stripe + 1) - begin(stripe); }
};

// Calls `work(first, count)` on pieces of a range that is only streamed through. A short range is
// one piece, and stays on the calling thread.
template <class Work>
void for_each_piece(std::size_t size, Work work) {
  constexpr std::size_t kShortestPiece = std::size_t{1} << 17;
  if (size < 2 * kShortestPiece) return work(std::size_t{0}, size);
  const Stripes pieces = Stripes::of(size, kShortestPiece, 8 * thread_count());
  runtime::parallel_for_each(
      pieces.count, [&](std::size_t piece) { work(pieces.begin(piece), pieces.size(piece)); });
}

}  // namespace lockstep::sorting
