#include "algorithms/sort/cpu/sort.h"

#include <algorithm>
#include <optional>

#include "algorithms/sort/cpu/leaf.h"
#include "algorithms/sort/cpu/sorter.h"

namespace lockstep::sorting {
namespace {

// Fewer keys are sorted in less time than it takes to wake another thread.
constexpr std::size_t kTaskKeys = 16384;
// Scratch up to this size is on the stack: taking it from the device's pool would cost as much as
// the sort.
constexpr std::size_t kStackBytes = 8192;

class SegmentList {
 public:
  SegmentList(CpuSegments segments, std::size_t keys, runtime::Context& context)
      : length_(segments.row_length != 0 ? segments.row_length : keys) {
    count_ = length_ == keys ? 1 : keys / length_;
    if (!segments.offsets.empty()) copy_offsets(segments.offsets, static_cast<u32>(keys), context);
  }

  std::size_t count() const { return count_; }
  std::size_t begin(std::size_t segment) const {
    return offsets_.empty() ? segment * length_ : offsets_[segment];
  }
  std::size_t size(std::size_t segment) const { return begin(segment + 1) - begin(segment); }
  std::size_t longest() const { return length_; }

  // The first segment that begins at `key` or later.
  std::size_t first_from(std::size_t key) const {
    if (offsets_.empty()) return (key + length_ - 1) / length_;
    return static_cast<std::size_t>(std::ranges::lower_bound(offsets_, key) - offsets_.begin());
  }

 private:
  // Another thread may have written the offsets since they were checked, so the copy is clamped.
  void copy_offsets(std::span<const u32> offsets, u32 keys, runtime::Context& context) {
    u32* const copy = memory_.emplace(context.scratch(offsets.size_bytes())).region().host<u32>();
    u32 begin = copy[0] = 0;
    u32 longest = 0;
    for (std::size_t i = 1; i < offsets.size(); ++i) {
      const u32 offset = offsets[i];
      const u32 end = copy[i] = std::max(begin, std::min(offset, keys));
      longest = std::max(longest, end - begin);
      begin = end;
    }
    offsets_ = {copy, offsets.size()};
    length_ = longest;
    count_ = offsets.size() - 1;
  }

  std::optional<runtime::Scratch> memory_;
  std::span<const u32> offsets_;
  std::size_t length_;  // Of every segment, or with offsets of the longest.
  std::size_t count_;
};

template <class Leaf>
void sort_segments(const CpuSort& job, runtime::Context& context) {
  using Range = typename Leaf::Range;
  constexpr std::size_t kItemBytes = sizeof(typename Range::Item);
  const SegmentList segments(job.segments, job.count, context);
  const std::size_t keys = segments.begin(segments.count());
  const std::size_t longest = segments.longest();
  const bool partitions = longest > Leaf::kCapacity;
  const bool is_serial = !partitions && (segments.count() == 1 || keys < 2 * kTaskKeys);

  const std::size_t threads = is_serial ? 1 : thread_count();
  const std::size_t bytes_each = Sorter<Leaf>::scratch_bytes(longest);
  const std::size_t bytes =
      threads * bytes_each + (partitions ? PartitionBuffer::offset_of(keys, kItemBytes) : 0);
  alignas(kCacheLineBytes) std::byte on_stack[kStackBytes];
  std::optional<runtime::Scratch> borrowed;
  if (bytes > kStackBytes) borrowed.emplace(context.scratch(bytes));
  std::byte* const scratch = borrowed ? borrowed->region().host<std::byte>() : on_stack;
  const PartitionBuffer buffer(scratch + threads * bytes_each, kItemBytes);
  const Sorter<Leaf> sorter(job.shape.order, ThreadScratch(scratch, bytes_each, threads));

  const Layout layout =
      job.shape.payload == Payload::Indices ? Layout::IndicesImplicit : Layout::InPlace;
  const auto sort_each = [&](std::size_t first, std::size_t end) {
    for (std::size_t segment = first; segment < end; ++segment) {
      const std::size_t begin = segments.begin(segment);
      auto* const values = static_cast<typename Range::Value*>(job.values);
      sorter.sort({static_cast<typename Range::Key*>(job.keys) + begin,
                   Range::kHasValues ? values + begin : nullptr, 0, segments.size(segment), layout},
                  buffer.from(begin));
    }
  };
  if (is_serial || segments.count() == 1) return sort_each(0, segments.count());
  const Stripes tasks = Stripes::of(keys, kTaskKeys, 64 * threads);
  runtime::parallel_for_each(tasks.count, [&](std::size_t task) {
    sort_each(segments.first_from(tasks.begin(task)), segments.first_from(tasks.begin(task + 1)));
  });
}

template <class Key>
void sort_keys_of(const CpuSort& job, runtime::Context& context) {
  if (job.shape.ranks_suffice()) return sort_segments<RankLeaf<Key>>(job, context);
  if (job.shape.value_bytes == 0) return sort_segments<StableLeaf<Key, 0>>(job, context);
  if (job.shape.value_bytes == 4) return sort_segments<StableLeaf<Key, 4>>(job, context);
  sort_segments<StableLeaf<Key, 8>>(job, context);
}

}  // namespace

void cpu_sort(const CpuSort& job, runtime::Context& context) {
  if (job.count == 0) return;
  if (job.shape.key_bytes == 4) return sort_keys_of<u32>(job, context);
  sort_keys_of<u64>(job, context);
}

}  // namespace lockstep::sorting
