#include "algorithms/scan/cpu/scan.h"

#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "algorithms/scan/cpu/scan_blocks.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::scanning {
namespace {

using kernels::ScanRule;
using Range = tbb::blocked_range<std::size_t>;

// Large enough to repay waking a thread.
constexpr std::size_t kBlockItems = std::size_t{1} << 16;

template <class T>
std::span<const T> typed(CpuItems items) {
  return {static_cast<const T*>(items.data), items.count};
}

template <class T>
auto combiner(ScanRule rule) {
  return [rule](T a, T b) -> T { return rule.takes_max != 0 ? std::max(a, b) : a + b; };
}

template <class T>
void scan(std::span<const T> items, ScanRule rule, T* results) {
  tbb::parallel_scan(
      Range(0, items.size(), kBlockItems), T{0},
      [&](const Range& range, T running, bool is_final) {
        const auto block = items.subspan(range.begin(), range.size());
        return is_final ? scan_block(block, rule, running, results + range.begin())
                        : reduce_block(block, rule, running);
      },
      combiner<T>(rule));
}

template <class T>
void reduce(std::span<const T> items, ScanRule rule, void* result) {
  T total = tbb::parallel_reduce(
      Range(0, items.size(), kBlockItems), T{0},
      [&](const Range& range, T running) {
        return reduce_block(items.subspan(range.begin(), range.size()), rule, running);
      },
      combiner<T>(rule));
  total ^= static_cast<T>(rule.flip);
  std::memcpy(result, &total, sizeof(T));
}

template <class T>
std::size_t select(std::span<const T> items, const u8* flags, T* selected, std::size_t capacity) {
  const std::size_t blocks = (items.size() + kBlockItems - 1) / kBlockItems;
  const auto size_of = [&](std::size_t block) {
    return std::min(kBlockItems, items.size() - block * kBlockItems);
  };
  std::vector<std::size_t> starts(blocks + 1);
  runtime::parallel_for_each(blocks, [&](std::size_t block) {
    starts[block + 1] = count_flags({flags + block * kBlockItems, size_of(block)});
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (starts.back() > capacity) return starts.back();

  runtime::parallel_for_each(blocks, [&](std::size_t block) {
    select_block(items.subspan(block * kBlockItems, size_of(block)), flags + block * kBlockItems,
                 std::span(selected + starts[block], selected + starts[block + 1]));
  });
  return starts.back();
}

}  // namespace

void cpu_scan(CpuItems items, ScanRule rule, void* results) {
  if (items.element_bytes == 8) return scan(typed<u64>(items), rule, static_cast<u64*>(results));
  scan(typed<u32>(items), rule, static_cast<u32*>(results));
}

void cpu_reduce(CpuItems items, ScanRule rule, void* result) {
  if (items.element_bytes == 8) return reduce(typed<u64>(items), rule, result);
  reduce(typed<u32>(items), rule, result);
}

std::size_t cpu_select(CpuItems items, const u8* flags, void* selected, std::size_t capacity) {
  return items.element_bytes == 8
             ? select(typed<u64>(items), flags, static_cast<u64*>(selected), capacity)
             : select(typed<u32>(items), flags, static_cast<u32*>(selected), capacity);
}

}  // namespace lockstep::scanning
