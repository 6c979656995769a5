#include "runtime/cpu/spare_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

namespace lockstep::runtime {

SparePages& SparePages::of_process() {
  // Never destroyed, since a result may outlive it.
  static auto* const spare = new SparePages(
      std::min<std::size_t>(sysconf(_SC_PHYS_PAGES) / 16 * sysconf(_SC_PAGESIZE), 1 << 30));
  return *spare;
}

void* SparePages::take(std::size_t bytes) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return nullptr;
  // A range that is too small wraps round to a huge surplus.
  const auto best = std::ranges::min_element(
      ranges_, {}, [&](const Ranges::value_type& range) { return range.second - bytes; });
  if (best == ranges_.end() || best->second < bytes) return nullptr;
  std::byte* const start = best->first;
  remove_start(best, bytes);
  return start;
}

void SparePages::give_back(void* pages, std::size_t bytes) {
  const bool may_keep = bytes <= most_bytes_ && madvise(pages, bytes, MADV_FREE) == 0;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  try {
    if (may_keep && lock && bytes_ + bytes <= most_bytes_) {
      const auto range = ranges_.emplace(static_cast<std::byte*>(pages), bytes).first;
      bytes_ += bytes;
      merge_with_next(range);
      if (range != ranges_.begin()) merge_with_next(std::prev(range));
      return;
    }
  } catch (const std::bad_alloc&) {
    // Destructors call this.
  }
  munmap(pages, bytes);
}

void SparePages::release(std::size_t bytes) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  while (lock && bytes != 0 && !ranges_.empty()) {
    const auto smallest = std::ranges::min_element(ranges_, {}, &Ranges::value_type::second);
    const std::size_t part = std::min(bytes, smallest->second);
    munmap(smallest->first, part);
    remove_start(smallest, part);
    bytes -= part;
  }
}

void SparePages::remove_start(Ranges::iterator range, std::size_t bytes) {
  Ranges::node_type rest = ranges_.extract(range);
  rest.key() += bytes;
  rest.mapped() -= bytes;
  bytes_ -= bytes;
  if (rest.mapped() != 0) ranges_.insert(std::move(rest));
}

void SparePages::merge_with_next(Ranges::iterator range) {
  const auto next = std::next(range);
  if (next == ranges_.end() || next->first != range->first + range->second) return;
  range->second += next->second;
  ranges_.erase(next);
}

}  // namespace lockstep::runtime
