// HashMap and HashSet on a GPU.
#include <bit>

#include "algorithms/hash/gpu/table.h"
#include "generated/hash_kernels.h"

namespace lockstep::hashing {
namespace {

using kernels::kGroupSize;
using runtime::Grid;
using runtime::Recorder;
using runtime::Region;

// At least a quarter of the slots are never used, which keeps searches short.
u32 slots_for(std::size_t room) {
  return static_cast<u32>(runtime::round_up(room * 4 / 3, kernels::kSlotsPerWord));
}

kernels::TableMemory memory_of(TableShape shape, const GpuContents& contents) {
  return table_memory(contents.region(), shape, slots_for(contents.room));
}

std::size_t bytes_for(TableShape shape, std::size_t room) {
  const u32 slots = slots_for(room);
  return kernels::slots_offset(slots) + slots * (shape.key_bytes + shape.value_bytes);
}

void record_clear(Recorder& recorder, TableShape /*shape*/, const GpuContents& contents) {
  recorder.clear(contents.region().slice(0, kernels::slots_offset(slots_for(contents.room))));
}

void record_move(Recorder& recorder, TableShape shape, const GpuContents& from,
                 const GpuContents& to) {
  record_admit(recorder, to.region(), from.size_on_device(), kMaxTableEntries);
  recorder.launch(kernels::move_slots, Grid::covering(slots_for(from.room), kGroupSize),
                  {.from = memory_of(shape, from), .to = memory_of(shape, to)});
}

class GpuMap final : public Map {
 public:
  GpuMap(runtime::Context& gpu, TableSpec spec)
      : Map(gpu, spec),
        ledger_(gpu, spec, {bytes_for, record_clear, record_move}, [this] { mark_lost(); }) {}

  std::size_t size() const override { return ledger_.settled().size; }
  std::size_t memory_bytes() const override { return ledger_.settled().memory->size(); }

  void record_update(Recorder& recorder, Items items, kernels::UpdateRule rule) override {
    const std::size_t bound = items.count.bound;
    ledger_.record_insertion(recorder, bound, [&](const GpuContents& contents) {
      const std::size_t claims = std::bit_ceil(bound + bound / 2 + 1);
      const bool reduces = rule.kind >= kernels::kTakesSum;
      const Region new_keys = recorder.zeroed_scratch(sizeof(u32));
      const kernels::UpdateSlotsArgs args{
          .table = memory_of(shape(), contents),
          .items = on_gpu(items),
          .rule = rule,
          .claims = recorder.zeroed_scratch(claims * sizeof(u32)),
          .groups = recorder.scratch(bound * sizeof(u32)),
          .slots = recorder.scratch(bound * sizeof(u32)),
          .totals = reduces ? recorder.zeroed_scratch(bound * sizeof(u64)) : recorder.placeholder(),
          .new_keys = new_keys,
          .claim_mask = static_cast<u32>(claims - 1)};

      const Grid grid = recorder.grid_for(items.count, kGroupSize);
      recorder.launch(kernels::group_items, grid, args);
      recorder.launch(kernels::locate_groups, grid, args);
      if (rule.kind >= kernels::kTakesMin && shape().value_bytes == sizeof(u64)) {
        recorder.launch(kernels::max_low_words, grid, args);
      }
      record_admit(recorder, contents.region(), runtime::count_at(new_keys, bound), spec().limit);
      recorder.launch(kernels::commit_groups, grid, args);
    });
  }

  void record_find(Recorder& recorder, Items items, Region values, Region found) const override {
    recorder.launch(kernels::find_slots, recorder.grid_for(items.count, kGroupSize),
                    {.table = memory_of(shape(), ledger_.planned()),
                     .items = on_gpu(items),
                     .values = values,
                     .found = found});
  }

  void record_erase(Recorder& recorder, Items items) override {
    ledger_.record_erasure(recorder, [&](const GpuContents& contents) {
      recorder.launch(kernels::erase_slots, recorder.grid_for(items.count, kGroupSize),
                      {.table = memory_of(shape(), contents), .items = on_gpu(items)});
    });
  }

  void record_export(Recorder& recorder, ExportTarget target) const override {
    const GpuContents& contents = ledger_.planned();
    record_sorted_export(recorder, shape(), contents, target, [&](runtime::DeviceCount) {
      recorder.launch(kernels::list_slots, Grid::covering(slots_for(contents.room), kGroupSize),
                      {.table = memory_of(shape(), contents),
                       .keys = target.keys,
                       .values = target.values,
                       .counter = recorder.counter_on_device()});
    });
  }

 private:
  GpuLedger ledger_;
};

}  // namespace

std::shared_ptr<Map> make_gpu_map(runtime::Context& gpu, TableSpec spec) {
  return std::make_shared<GpuMap>(gpu, spec);
}

}  // namespace lockstep::hashing
