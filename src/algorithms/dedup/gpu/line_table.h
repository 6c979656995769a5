// The memory of a set of lines on a GPU, and its growth.
#pragma once

#include <memory>
#include <vector>

#include "algorithms/dedup/kernels/dedup_args.h"
#include "algorithms/dedup/settings.h"
#include "runtime/recorder.h"

namespace lockstep::dedup {

// Copies share memory, and growing replaces memory rather than changing it. So a copy made before
// an operation was recorded is the way back if that operation never runs.
class GpuLineTable {
 public:
  explicit GpuLineTable(bool counts) : has_counts_(counts) {}

  // Records whatever growth `max_lines` more lines need, and returns where their bytes will go.
  runtime::Region reserve(runtime::Recorder& recorder, std::size_t max_lines,
                          std::size_t max_bytes);

  // Replaces the upper bounds of the latest `reserve` by what was really added.
  void settle(std::size_t entries, std::size_t added_bytes);

  kernels::LineTable view() const;
  runtime::Region entries() const { return runtime::Region::whole(*entries_); }
  runtime::Region entry_count() const { return runtime::Region::whole(*entry_count_); }
  runtime::Region counts() const { return runtime::Region::whole(*counts_); }

  void for_each_count(const std::shared_ptr<runtime::Context>& gpu,
                      const CountVisitor& visit) const;

 private:
  using SharedMemory = std::shared_ptr<runtime::Memory>;

  void grow(runtime::Recorder& recorder, std::size_t max_entries);
  void add_page(runtime::Context& gpu, std::size_t min_bytes);
  SharedMemory allocate_or_spill(runtime::Context& gpu, std::size_t bytes) const;

  bool has_counts_;
  SharedMemory slots_;
  SharedMemory entries_;
  SharedMemory counts_;
  SharedMemory entry_count_;
  std::vector<SharedMemory> pages_;
  std::size_t entry_capacity_ = 0;
  std::size_t max_entries_ = 0;
  std::size_t latest_offset_ = 0;  // Of the latest reservation, in the last page.
  std::size_t free_offset_ = 0;
};

}  // namespace lockstep::dedup
