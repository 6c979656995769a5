#include "algorithms/hash/gpu/table.h"

#include <algorithm>

#include "algorithms/hash/seed.h"
#include "algorithms/scan/gpu/scan.h"
#include "algorithms/sort/gpu/sort.h"
#include "generated/hash_kernels.h"

namespace lockstep::hashing {
namespace {

using runtime::Outcome;
using runtime::Recorder;
using runtime::Region;

constexpr std::size_t kLeastRoom = 96;
// A large batch of few keys leaves a table far larger than its entries need.
constexpr std::size_t kShrinkFactor = 8;

}  // namespace

GpuLedger::GpuLedger(runtime::Context& gpu, TableSpec spec, GpuLayout layout,
                     std::function<void()> on_lost)
    : spec_(spec), layout_(layout), on_lost_(std::move(on_lost)) {
  Recorder recorder(gpu.shared_from_this());
  settled_ = planned_ = record_empty(recorder, 0);
  recorder.run();
}

std::size_t GpuLedger::room_for(std::size_t size) const {
  return std::max(kLeastRoom, layout_.room_for(std::max(size, spec_.expected_size)));
}

GpuContents GpuLedger::record_empty(Recorder& recorder, std::size_t size) const {
  const std::size_t room = room_for(size);
  GpuContents empty{recorder.context().allocate(layout_.bytes_for(spec_.shape, room)), room};
  layout_.record_clear(recorder, spec_.shape, empty);
  return empty;
}

void GpuLedger::record_insertion(Recorder& recorder, std::size_t count, const Record& record) {
  const std::size_t size = std::min(planned_.size + count, spec_.limit);
  GpuContents after = planned_;
  after.admitted = std::min(planned_.admitted + count, planned_.erased + size);
  if (after.admitted > after.room || after.room > kShrinkFactor * room_for(size)) {
    after = record_empty(recorder, size);
    if (planned_.size != 0) layout_.record_move(recorder, spec_.shape, planned_, after);
    after.admitted = size;
  }
  after.size = size;
  record(after);
  plan(recorder, after);
}

void GpuLedger::record_erasure(Recorder& recorder, const Record& record) {
  GpuContents after = planned_;
  after.erased = after.admitted;
  record(after);
  plan(recorder, after);
}

// A rebuild only reads the old memory, so that is still right if a later step fails.
void GpuLedger::plan(Recorder& recorder, const GpuContents& after) {
  recorder.keep_alive(planned_.memory);
  const Region counters = recorder.read_back(after.region().slice(0, 2 * sizeof(u32)));
  recorder.on_finish([this, after, counters](Outcome outcome) {
    if (outcome == Outcome::Interrupted) on_lost_();
    if (outcome == Outcome::Done) {
      settled_ = after;
      settled_.size = counters.host<u32>()[kernels::kSizeWord];
      settled_.admitted = counters.host<u32>()[kernels::kAdmittedWord];
      settled_.erased = settled_.admitted - settled_.size;
    }
    planned_ = settled_;
  });
  planned_ = after;
}

kernels::TableMemory table_memory(Region region, TableShape shape, std::size_t capacity) {
  return {.words = region,
          .capacity = static_cast<u32>(capacity),
          .key_words = static_cast<u32>(shape.key_bytes / sizeof(u32)),
          .value_words = static_cast<u32>(shape.value_bytes / sizeof(u32)),
          .seed = key_seed()};
}

void record_admit(Recorder& recorder, Region table, runtime::DeviceCount added, std::size_t limit) {
  recorder.launch(kernels::admit_entries, runtime::Grid{1},
                  {.counters = table, .added = added, .limit = static_cast<u32>(limit)});
}

void record_match_offsets(Recorder& recorder, Matches matches,
                          const std::function<void()>& record_counts) {
  recorder.clear(matches.offsets);
  recorder.clear(matches.total);
  record_counts();
  scanning::record_scan(recorder,
                        {matches.offsets, runtime::known_count(matches.key_count + 1), sizeof(u32)},
                        scanning::kExclusiveSum, matches.offsets);
  recorder.launch(kernels::total_offsets,
                  runtime::Grid::covering(matches.key_count, kernels::kGroupSize),
                  {.offsets = matches.offsets,
                   .total = matches.total,
                   .key_count = static_cast<u32>(matches.key_count)});
}

void record_sorted_export(Recorder& recorder, TableShape shape, const GpuContents& contents,
                          ExportTarget target,
                          const std::function<void(runtime::DeviceCount)>& record_listing) {
  scanning::record_report_count(recorder, contents.region(), target.count, target.capacity);
  const runtime::DeviceCount count =
      runtime::count_at(contents.region(), std::min(contents.size, target.capacity));
  record_listing(count);
  sorting::record_sort(recorder, {sort_by_key(shape), target.keys, target.values, count, {}});
}

}  // namespace lockstep::hashing
