#include "algorithms/scan/gpu/scan.h"

#include <algorithm>

#include "generated/scan_kernels.h"

namespace lockstep::scanning {
namespace {

using kernels::kScanTileItems;
using kernels::ScanRule;
using runtime::Grid;
using runtime::Operation;
using runtime::Recorder;
using runtime::Region;
using runtime::Variant;

// Room for one value a tile. A kernel over `grid` must fill in their number at `tile_count`.
GpuItems tile_values(Recorder& recorder, Grid grid, std::size_t element_bytes, Region tile_count) {
  return {recorder.scratch(grid.max_groups * element_bytes),
          grid.record != 0 ? runtime::count_at(tile_count, grid.max_groups)
                           : runtime::known_count(grid.max_groups),
          element_bytes};
}

void launch_reduce(Recorder& recorder, Grid grid, GpuItems items, ScanRule rule, Region totals,
                   Region tile_count) {
  recorder.launch(items.element_bytes == 8 ? kernels::reduce_tiles_64 : kernels::reduce_tiles_32,
                  grid,
                  {.items = items.region,
                   .tile_totals = totals,
                   .tile_count = tile_count,
                   .count = items.count,
                   .rule = rule});
}

GpuItems reduce_tiles(Recorder& recorder, Grid grid, GpuItems items, ScanRule rule) {
  const Region tile_count = recorder.scratch(sizeof(u32));
  const GpuItems totals = tile_values(recorder, grid, items.element_bytes, tile_count);
  launch_reduce(recorder, grid, items, rule, totals.region, tile_count);
  return totals;
}

// Levels above the first are small and their counts trusted, so they need no planning dispatch.
Grid upper_grid(GpuItems items) { return Grid::covering(items.count.bound, kScanTileItems); }

void scan_level(Recorder& recorder, Grid grid, GpuItems items, ScanRule rule, Region results,
                Region total) {
  Region prefixes;
  if (grid.max_groups > 1) {
    const GpuItems totals = reduce_tiles(recorder, grid, items, rule);
    prefixes = totals.region;
    ScanRule exclusive = rule;
    exclusive.inclusive = 0;
    scan_level(recorder, upper_grid(totals), totals, exclusive, prefixes, std::exchange(total, {}));
  }
  recorder.launch(items.element_bytes == 8 ? kernels::scan_tiles_64 : kernels::scan_tiles_32, grid,
                  {.items = items.region,
                   .results = results,
                   .tile_prefixes = prefixes,
                   .total = total,
                   .count = items.count,
                   .rule = rule});
}

Region tile_states(Recorder& recorder, Grid grid, std::size_t element_bytes) {
  if (grid.max_groups == 1) return recorder.placeholder();
  const std::size_t words =
      element_bytes == 8 ? kernels::kWideStateWords : kernels::kNarrowStateWords;
  return recorder.zeroed_scratch((kernels::kTicketWords + grid.max_groups * words) * sizeof(u32));
}

void scan_in_one_pass(Recorder& recorder, GpuItems items, ScanRule rule, Region results,
                      Region total) {
  const bool wide = items.element_bytes == 8;
  const Grid grid = recorder.grid_for(items.count, kernels::kOnePassTileWords / (wide ? 2 : 1));
  recorder.launch(wide ? kernels::scan_one_pass_64 : kernels::scan_one_pass_32, grid,
                  {.items = items.region,
                   .results = results,
                   .states = tile_states(recorder, grid, items.element_bytes),
                   .total = total,
                   .count = items.count,
                   .rule = rule});
}

void select_in_one_pass(Recorder& recorder, Grid grid, GpuItems items, Region flags,
                        Region selected, Region selected_count) {
  recorder.launch(
      items.element_bytes == 8 ? kernels::select_one_pass_64 : kernels::select_one_pass_32, grid,
      {.items = items.region,
       .flags = flags,
       .selected = selected,
       .selected_count = selected_count,
       .states = tile_states(recorder, grid, items.element_bytes),
       .count = items.count});
}

void select_in_two_passes(Recorder& recorder, Grid grid, GpuItems items, Region flags,
                          Region selected, Region selected_count) {
  const Region tile_count = recorder.scratch(sizeof(u32));
  const GpuItems totals = tile_values(recorder, grid, sizeof(u32), tile_count);
  recorder.launch(kernels::count_flags, grid,
                  {.flags = flags,
                   .tile_totals = totals.region,
                   .tile_count = tile_count,
                   .count = items.count});

  const Region total = recorder.scratch(sizeof(u32));
  scan_level(recorder, upper_grid(totals), totals, kExclusiveSum, totals.region, total);
  record_report_count(recorder, total, selected_count, selected.size / items.element_bytes);

  recorder.launch(
      items.element_bytes == 8 ? kernels::scatter_flagged_64 : kernels::scatter_flagged_32, grid,
      {.items = items.region,
       .flags = flags,
       .tile_prefixes = totals.region,
       .selected = selected,
       .count = items.count});
}

}  // namespace

void record_scan(Recorder& recorder, GpuItems items, ScanRule rule, Region results, Region total) {
  const bool in_place = items.region.address() == results.address();
  if ((!in_place || recorder.context().has_device_barrier()) &&
      recorder.variant(Operation::Scan, items.count.bound) == Variant::ScanOnePass) {
    return scan_in_one_pass(recorder, items, rule, results, total);
  }
  scan_level(recorder, recorder.grid_for(items.count, kScanTileItems), items, rule, results, total);
}

void record_reduce(Recorder& recorder, GpuItems items, ScanRule rule, Region result) {
  Grid grid = recorder.grid_for(items.count, kScanTileItems);
  while (grid.max_groups > 1) {
    items = reduce_tiles(recorder, grid, items, rule);
    grid = upper_grid(items);
  }
  launch_reduce(recorder, grid, items, rule, result, {});
}

void record_report_count(Recorder& recorder, Region total, Region reported, std::size_t capacity) {
  recorder.launch(kernels::report_count, Grid{1},
                  {.total = total,
                   .reported = reported,
                   .capacity = static_cast<u32>(std::min<std::size_t>(capacity, ~u32{0}))});
}

void record_select(Recorder& recorder, GpuItems items, Region flags, Region selected,
                   Region selected_count) {
  // A step that fails must change nothing, and one pass learns too late that its output is full.
  const bool always_fits = selected.size / items.element_bytes >= items.count.bound;
  const bool one_pass = always_fits && recorder.variant(Operation::Select, items.count.bound) ==
                                           Variant::SelectOnePass;
  const Grid grid =
      recorder.grid_for(items.count, one_pass ? kernels::kOnePassTileFlags : kScanTileItems);
  if (items.count.source.address == selected_count.address()) {
    const Region count_before = recorder.scratch(sizeof(u32));
    record_report_count(recorder, selected_count, count_before, items.count.bound);
    items.count.source = count_before;
  }
  const auto select = one_pass ? select_in_one_pass : select_in_two_passes;
  select(recorder, grid, items, flags, selected, selected_count);
}

}  // namespace lockstep::scanning
