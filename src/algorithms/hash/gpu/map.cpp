// HashMap and HashSet on a GPU.
#include "algorithms/hash/gpu/buckets.h"
#include "algorithms/hash/gpu/update.h"
#include "generated/hash_kernels.h"

namespace lockstep::hashing {
namespace {

using kernels::kGroupSize;
using runtime::Grid;
using runtime::Recorder;
using runtime::Region;

kernels::TableMemory memory_of(TableShape shape, const GpuContents& contents) {
  return buckets_in(contents.region(), shape, contents.room);
}

Grid grid_over_slots(TableShape shape, const GpuContents& contents) {
  return Grid::covering(slot_numbers(memory_of(shape, contents)), kGroupSize);
}

void record_clear(Recorder& recorder, TableShape /*shape*/, const GpuContents& contents) {
  recorder.clear(contents.region());
}

void record_move(Recorder& recorder, TableShape shape, const GpuContents& from,
                 const GpuContents& to) {
  record_admit(recorder, to.region(), from.size_on_device(), kMaxTableEntries);
  recorder.launch(kernels::move_slots, grid_over_slots(shape, from),
                  {.from = memory_of(shape, from), .to = memory_of(shape, to)});
}

class GpuMap final : public Map {
 public:
  GpuMap(runtime::Context& gpu, TableSpec spec)
      : Map(gpu, spec),
        ledger_(gpu, spec, {room_in_buckets, bytes_of_buckets, record_clear, record_move},
                [this] { mark_lost(); }) {}

  std::size_t size() const override { return ledger_.settled().size; }
  std::size_t memory_bytes() const override { return ledger_.settled().memory->size(); }

  void record_update(Recorder& recorder, Items items, kernels::UpdateRule rule) override {
    const bool is_empty = ledger_.planned().admitted == 0;
    ledger_.record_insertion(recorder, items.count.bound, [&](const GpuContents& contents) {
      record_map_update(recorder,
                        {memory_of(shape(), contents), contents.region(), spec().limit, is_empty},
                        items, rule);
    });
  }

  void record_find(Recorder& recorder, Items items, Region values, Region found) const override {
    const bool is_narrow = shape().key_bytes == sizeof(u32) && shape().value_bytes == sizeof(u32);
    recorder.launch(is_narrow ? kernels::find_pairs_32 : kernels::find_slots,
                    recorder.grid_for(items.count, kGroupSize),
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
      recorder.launch(kernels::list_slots, grid_over_slots(shape(), contents),
                      {.table = memory_of(shape(), contents),
                       .keys = target.keys,
                       .values = target.values,
                       .counter = recorder.counters_on_device(1)});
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
