#include "algorithms/hash/gpu/chains.h"

#include "algorithms/scan/gpu/scan.h"
#include "algorithms/sort/gpu/sort.h"
#include "generated/hash_kernels.h"

namespace lockstep::hashing {
namespace {

using kernels::kGroupSize;
using runtime::Recorder;
using runtime::Region;

// Keeps each of the arrays aligned to a cache line.
constexpr std::size_t kNodeGranule = 32;

u32 nodes_for(std::size_t room) {
  return static_cast<u32>(runtime::round_up(room + 1, kNodeGranule));
}

}  // namespace

std::size_t GpuChains::bytes_for(TableShape shape, std::size_t room) {
  return kernels::values_offset(nodes_for(room)) + nodes_for(room) * shape.value_bytes;
}

GpuChains::GpuChains(Region region, TableShape shape, std::size_t room)
    : region_(region), shape_(shape), table_(table_memory(region, shape, nodes_for(room))) {}

void GpuChains::record_clear(Recorder& recorder) const {
  recorder.clear(region_.slice(0, kernels::nodes_offset(table_.capacity)));
}

// A stable sort turns the batch into one run a key, in insertion order.
void GpuChains::record_insert(Recorder& recorder, Items items, std::size_t limit) const {
  const std::size_t bound = items.count.bound;
  const Items sorted{recorder.scratch(bound * shape_.key_bytes),
                     recorder.scratch(bound * shape_.value_bytes), items.count};
  recorder.launch(
      kernels::stage_pairs, recorder.grid_for(items.count, kGroupSize),
      {.table = table_, .items = on_gpu(items), .keys = sorted.keys, .values = sorted.values});
  sorting::record_sort(recorder,
                       {sort_by_key(shape_), sorted.keys, sorted.values, sorted.count, {}});
  const Region heads = recorder.scratch(bound * sizeof(u32));
  record_find(recorder, sorted, heads, {});
  record_link(recorder, sorted, heads, limit);
}

void GpuChains::record_refill(Recorder& recorder, Items items) const {
  record_link(recorder, items, {}, kMaxTableEntries);
}

void GpuChains::record_link(Recorder& recorder, Items items, Region heads,
                            std::size_t limit) const {
  const runtime::Grid grid = recorder.grid_for(items.count, kGroupSize);
  record_admit(recorder, region_, items.count, limit);
  recorder.launch(kernels::link_runs, grid,
                  {.table = table_, .items = on_gpu(items), .heads = heads});
}

void GpuChains::record_erase(Recorder& recorder, Items items) const {
  recorder.launch(kernels::erase_heads, recorder.grid_for(items.count, kGroupSize),
                  {.table = table_, .items = on_gpu(items)});
}

void GpuChains::record_find(Recorder& recorder, Items items, Region heads, Region counts) const {
  recorder.launch(kernels::find_heads, recorder.grid_for(items.count, kGroupSize),
                  {.table = table_, .items = on_gpu(items), .heads = heads, .counts = counts});
}

void GpuChains::record_listing(Recorder& recorder, std::size_t admitted, Items listed) const {
  const Region offsets = recorder.scratch(admitted * sizeof(u32));
  const Region totals = region_.slice(kernels::totals_offset(table_.capacity), offsets.size);
  scanning::record_scan(recorder, {totals, runtime::known_count(admitted), sizeof(u32)},
                        scanning::kExclusiveSum, offsets);
  recorder.launch(kernels::gather_values, recorder.grid_for(listed.count, kGroupSize),
                  {.table = table_,
                   .heads = {},
                   .offsets = offsets,
                   .total = listed.count,
                   .values = listed.values,
                   .owners = {},
                   .keys = listed.keys,
                   .key_count = static_cast<u32>(admitted)});
}

void GpuChains::record_match(Recorder& recorder, Items items, Matches matches) const {
  record_match_offsets(recorder, matches,
                       [&] { record_find(recorder, items, matches.places, matches.offsets); });
}

void GpuChains::record_gather(Recorder& recorder, Matches matches, std::size_t capacity,
                              Region values, Region owners) const {
  const runtime::DeviceCount total = runtime::count_at(matches.total, capacity);
  recorder.launch(kernels::gather_values, recorder.grid_for(total, kGroupSize),
                  {.table = table_,
                   .heads = matches.places,
                   .offsets = matches.offsets,
                   .total = total,
                   .values = values,
                   .owners = owners,
                   .keys = {},
                   .key_count = static_cast<u32>(matches.key_count)});
}

}  // namespace lockstep::hashing
