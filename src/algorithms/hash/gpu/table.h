// A table's memory on a GPU. The host learns nothing during a batch, so it plans from upper bounds,
// and learns the true counts, or takes its plans back, when the batch ends.
#pragma once

#include <functional>

#include "algorithms/hash/kernels/hash_args.h"
#include "algorithms/hash/table.h"

namespace lockstep::hashing {

struct GpuContents {
  std::shared_ptr<runtime::Memory> memory;
  std::size_t room = 0;  // For admitted entries; an erased one keeps its share until a rebuild.
  // Upper bounds.
  std::size_t size = 0;
  std::size_t admitted = 0;
  std::size_t erased = 0;

  runtime::Region region() const { return runtime::Region::whole(*memory); }
  runtime::DeviceCount size_on_device() const { return runtime::count_at(region(), size); }
};

// How one kind of table lies in memory.
struct GpuLayout {
  std::size_t (*room_for)(std::size_t size);  // With some to spare.
  std::size_t (*bytes_for)(TableShape shape, std::size_t room);
  void (*record_clear)(runtime::Recorder& recorder, TableShape shape, const GpuContents& contents);
  void (*record_move)(runtime::Recorder& recorder, TableShape shape, const GpuContents& from,
                      const GpuContents& to);
};

class GpuLedger {
 public:
  using Record = std::function<void(const GpuContents&)>;

  GpuLedger(runtime::Context& gpu, TableSpec spec, GpuLayout layout, std::function<void()> on_lost);

  // As the latest batch left it.
  const GpuContents& settled() const { return settled_; }
  // As it will be after the steps recorded so far.
  const GpuContents& planned() const { return planned_; }

  // Rebuilds the table first if `count` more entries might not fit.
  void record_insertion(runtime::Recorder& recorder, std::size_t count, const Record& record);
  void record_erasure(runtime::Recorder& recorder, const Record& record);

 private:
  std::size_t room_for(std::size_t size) const;
  GpuContents record_empty(runtime::Recorder& recorder, std::size_t size) const;
  void plan(runtime::Recorder& recorder, const GpuContents& after);

  TableSpec spec_;
  GpuLayout layout_;
  std::function<void()> on_lost_;
  GpuContents settled_;
  GpuContents planned_;
};

kernels::TableMemory table_memory(runtime::Region region, TableShape shape, std::size_t capacity);

inline kernels::TableItems on_gpu(Items items) { return {items.keys, items.values, items.count}; }

void record_admit(runtime::Recorder& recorder, runtime::Region table, runtime::DeviceCount added,
                  std::size_t limit);

// Completes `matches`, once `record_counts` has put each key's number of values in its offset. It
// need not write those that are zero.
void record_match_offsets(runtime::Recorder& recorder, Matches matches,
                          const std::function<void()>& record_counts);

// Reports the size, lets `record_listing` copy out so many entries, and sorts them.
void record_sorted_export(runtime::Recorder& recorder, TableShape shape,
                          const GpuContents& contents, ExportTarget target,
                          const std::function<void(runtime::DeviceCount)>& record_listing);

}  // namespace lockstep::hashing
