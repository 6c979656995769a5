#pragma once

#include "algorithms/lines/kernels/lines_args.h"
#include "runtime/recorder.h"

namespace lockstep::lines {

// A chunk of text on the device, split into lines.
struct GpuLines {
  kernels::Text text;
  runtime::Grid tile_grid;
  runtime::Region tile_first_lines;
  runtime::DeviceCount count;
  runtime::Grid line_grid;  // One lane a line.
  runtime::Region starts;
  runtime::Region sizes;  // A filter may shorten a line, or set `kDroppedLine`.
};

// Writes the number of lines to `reported_count`, and fails the batch if it is above `max_lines`.
GpuLines record_split(runtime::Recorder& recorder, kernels::Text text, std::size_t max_lines,
                      runtime::Region reported_count);

void record_gather(runtime::Recorder& recorder, const kernels::GatherLinesArgs& args);

}  // namespace lockstep::lines
