#include "algorithms/lines/gpu/lines.h"

#include "algorithms/scan/gpu/scan.h"
#include "generated/lines_kernels.h"

namespace lockstep::lines {

using runtime::Recorder;
using runtime::Region;

GpuLines record_split(Recorder& recorder, kernels::Text text, std::size_t max_lines,
                      Region reported_count) {
  const runtime::Grid tile_grid = recorder.grid_for(text.bytes, kernels::kTextTileBytes);
  const Region tile_lines = recorder.zeroed_scratch(tile_grid.max_groups * sizeof(u32));
  recorder.launch(kernels::count_line_ends, tile_grid, {.text = text, .tile_totals = tile_lines});

  const Region total = recorder.scratch(sizeof(u32));
  scanning::record_scan(recorder,
                        {tile_lines, runtime::known_count(tile_grid.max_groups), sizeof(u32)},
                        scanning::kExclusiveSum, tile_lines, total);
  scanning::record_report_count(recorder, total, reported_count, max_lines);

  const runtime::DeviceCount count = runtime::count_at(total, max_lines);
  const GpuLines lines{.text = text,
                       .tile_grid = tile_grid,
                       .tile_first_lines = tile_lines,
                       .count = count,
                       .line_grid = recorder.grid_for(count, kernels::kGroupSize),
                       .starts = recorder.scratch((max_lines + 1) * sizeof(u32)),
                       .sizes = recorder.scratch(max_lines * sizeof(u32))};
  recorder.launch(kernels::mark_line_starts, tile_grid,
                  {.text = text, .tile_first_lines = tile_lines, .starts = lines.starts});
  recorder.launch(kernels::measure_lines, lines.line_grid,
                  {.starts = lines.starts, .sizes = lines.sizes, .lines = count});
  return lines;
}

void record_gather(Recorder& recorder, const kernels::GatherLinesArgs& args) {
  recorder.launch(kernels::gather_lines, recorder.grid_for(args.bytes, kernels::kTextTileBytes),
                  args);
}

}  // namespace lockstep::lines
