#include "algorithms/dedup/gpu/line_table.h"

#include <algorithm>
#include <bit>
#include <string>

#include "generated/dedup_kernels.h"

namespace lockstep::dedup {
namespace {

using kernels::u32x4;
using runtime::Memory;
using runtime::Placement;
using runtime::Recorder;
using runtime::Region;

constexpr std::size_t kFewestEntries = 1024;
constexpr std::size_t kSlotsPerEntry = 2;
constexpr std::size_t kMostSparePageBytes = std::size_t{128} << 20;
constexpr std::size_t kEntriesPerDownload = std::size_t{1} << 20;

template <class T>
std::vector<T> download(const std::shared_ptr<runtime::Context>& gpu, Region from) {
  std::vector<T> values(from.size / sizeof(T));
  Recorder recorder(gpu);
  recorder.stage("download");
  recorder.download(from, std::as_writable_bytes(std::span(values)));
  recorder.run();
  return values;
}

}  // namespace

// Kernels read stored lines only when hashes match, so past half of the device's memory they can
// lie in the host's. That leaves room for the slots, which need the device's atomics.
GpuLineTable::SharedMemory GpuLineTable::allocate_or_spill(runtime::Context& gpu,
                                                           std::size_t bytes) const {
  std::size_t held = bytes + (entries_ ? entries_->size() : 0);
  for (const SharedMemory& page : pages_) held += page->size();
  if (held <= gpu.info().memory_bytes / 2) {
    try {
      return gpu.allocate(bytes);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::OutOfMemory) throw;
    }
  }
  return gpu.allocate(bytes, Placement::Host);
}

void GpuLineTable::grow(Recorder& recorder, std::size_t max_entries) {
  runtime::Context& gpu = recorder.context();
  if (!entry_count_) {
    entry_count_ = gpu.allocate(sizeof(u32));
    recorder.clear(entry_count());
  }
  entry_capacity_ = std::max(kFewestEntries, std::bit_ceil(max_entries));
  const auto replace = [&](SharedMemory& memory, SharedMemory fresh, std::size_t kept_bytes) {
    if (memory) recorder.copy({memory.get(), 0, kept_bytes}, Region::whole(*fresh));
    recorder.keep_alive(std::exchange(memory, std::move(fresh)));
  };
  const auto zeroed = [&](std::size_t bytes) {
    SharedMemory fresh = gpu.allocate(bytes);
    recorder.clear(Region::whole(*fresh));
    return fresh;
  };

  replace(slots_, zeroed(entry_capacity_ * kSlotsPerEntry * sizeof(u32)), 0);
  replace(entries_, allocate_or_spill(gpu, entry_capacity_ * sizeof(u32x4)),
          max_entries_ * sizeof(u32x4));
  if (has_counts_)
    replace(counts_, zeroed(entry_capacity_ * sizeof(u64)), max_entries_ * sizeof(u64));
  if (max_entries_ == 0) return;
  recorder.launch(kernels::rehash_entries,
                  runtime::Grid::covering(max_entries_, kernels::kGroupSize),
                  {.table = view(), .entries = entries()});
}

// A page is left once the worst case no longer fits, so it must be several times that size.
void GpuLineTable::add_page(runtime::Context& gpu, std::size_t min_bytes) {
  const std::size_t previous = pages_.empty() ? 0 : pages_.back()->size();
  const std::size_t spare = std::min(std::max(3 * min_bytes, 2 * previous),
                                     std::min(kMostSparePageBytes, gpu.info().memory_bytes / 8));
  pages_.push_back(allocate_or_spill(gpu, min_bytes + spare));
  free_offset_ = 0;
}

Region GpuLineTable::reserve(Recorder& recorder, std::size_t max_lines, std::size_t max_bytes) {
  const std::size_t max_entries = max_entries_ + max_lines;
  check_distinct_lines(max_entries);
  if (!slots_ || max_entries > entry_capacity_) grow(recorder, max_entries);
  max_entries_ = max_entries;

  const std::size_t bytes = runtime::round_up(max_bytes, runtime::kMemoryGranule);
  if (pages_.empty() || free_offset_ + bytes > pages_.back()->size()) {
    add_page(recorder.context(), bytes);
  }
  latest_offset_ = std::exchange(free_offset_, free_offset_ + bytes);
  return {pages_.back().get(), latest_offset_, bytes};
}

void GpuLineTable::settle(std::size_t entries, std::size_t added_bytes) {
  max_entries_ = entries;
  free_offset_ = latest_offset_ + runtime::round_up(added_bytes, runtime::kMemoryGranule);
}

kernels::LineTable GpuLineTable::view() const {
  return {.slots = Region::whole(*slots_),
          .entry_count = entry_count(),
          .slot_mask = static_cast<u32>(entry_capacity_ * kSlotsPerEntry - 1),
          .padding = 0};
}

void GpuLineTable::for_each_count(const std::shared_ptr<runtime::Context>& gpu,
                                  const CountVisitor& visit) const {
  // Entries lie in the order of their pages, so each page is fetched once.
  auto next_page = pages_.begin();
  u64 page_address = 0;
  std::vector<char> page;
  for (std::size_t first = 0; first < max_entries_; first += kEntriesPerDownload) {
    const std::size_t size = std::min(kEntriesPerDownload, max_entries_ - first);
    const auto some_entries =
        download<u32x4>(gpu, entries().slice(first * sizeof(u32x4), size * sizeof(u32x4)));
    const auto some_counts =
        download<u64>(gpu, counts().slice(first * sizeof(u64), size * sizeof(u64)));
    for (std::size_t i = 0; i < size; ++i) {
      const u64 address = some_entries[i].x | u64{some_entries[i].y} << 32;
      while (address - page_address >= page.size()) {
        Memory& memory = **next_page++;
        page_address = memory.address();
        page = download<char>(gpu, Region::whole(memory));
      }
      visit({&page[address - page_address], some_entries[i].z}, some_counts[i]);
    }
  }
}

}  // namespace lockstep::dedup
