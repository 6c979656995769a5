// HashMultimap on a GPU.
#include "algorithms/hash/gpu/chains.h"

namespace lockstep::hashing {
namespace {

using runtime::Recorder;
using runtime::Region;

std::size_t room_in_chains(std::size_t size) { return size * 3 / 2; }

GpuChains chains_in(TableShape shape, const GpuContents& contents) {
  return {contents.region(), shape, contents.room};
}

void record_clear_chains(Recorder& recorder, TableShape shape, const GpuContents& contents) {
  chains_in(shape, contents).record_clear(recorder);
}

// This also leaves each key with a single run.
void record_move_chains(Recorder& recorder, TableShape shape, const GpuContents& from,
                        const GpuContents& to) {
  const Items listed{recorder.scratch(from.size * shape.key_bytes),
                     recorder.scratch(from.size * shape.value_bytes), from.size_on_device()};
  chains_in(shape, from).record_listing(recorder, from.admitted, listed);
  chains_in(shape, to).record_refill(recorder, listed);
}

class GpuMultimap final : public Multimap {
 public:
  GpuMultimap(runtime::Context& gpu, TableSpec spec)
      : Multimap(gpu, spec),
        ledger_(gpu, spec,
                {room_in_chains, GpuChains::bytes_for, record_clear_chains, record_move_chains},
                [this] { mark_lost(); }) {}

  std::size_t size() const override { return ledger_.settled().size; }
  std::size_t memory_bytes() const override { return ledger_.settled().memory->size(); }

  void record_insert(Recorder& recorder, Items items) override {
    ledger_.record_insertion(recorder, items.count.bound, [&](const GpuContents& contents) {
      chains_in(shape(), contents).record_insert(recorder, items, spec().limit);
    });
  }

  void record_erase(Recorder& recorder, Items items) override {
    ledger_.record_erasure(recorder, [&](const GpuContents& contents) {
      chains_in(shape(), contents).record_erase(recorder, items);
    });
  }

  void record_count(Recorder& recorder, Items items, Region counts) const override {
    chains().record_find(recorder, items, {}, counts);
  }

  void record_match(Recorder& recorder, Items items, Matches matches) const override {
    chains().record_match(recorder, items, matches);
  }

  void record_gather(Recorder& recorder, Matches matches, std::size_t capacity, Region values,
                     Region owners) const override {
    chains().record_gather(recorder, matches, capacity, values, owners);
  }

  void record_export(Recorder& recorder, ExportTarget target) const override {
    const GpuContents& contents = ledger_.planned();
    record_sorted_export(recorder, shape(), contents, target, [&](runtime::DeviceCount count) {
      chains().record_listing(recorder, contents.admitted, {target.keys, target.values, count});
    });
  }

 private:
  GpuChains chains() const { return chains_in(shape(), ledger_.planned()); }

  GpuLedger ledger_;
};

}  // namespace

std::shared_ptr<Multimap> make_gpu_multimap(runtime::Context& gpu, TableSpec spec) {
  return std::make_shared<GpuMultimap>(gpu, spec);
}

}  // namespace lockstep::hashing
