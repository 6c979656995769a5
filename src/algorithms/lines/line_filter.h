#pragma once

#include <string_view>
#include <vector>

#include "algorithms/lines/cpu/split.h"
#include "algorithms/lines/gpu/lines.h"

namespace lockstep::lines {

// Says which lines go on to the next stage. Both methods must choose the same.
class LineFilter {
 public:
  virtual ~LineFilter() = default;

  // Appends the chosen lines of a block, in order. Several threads call it at once.
  virtual void choose(std::string_view text, char separator,
                      std::vector<LineSpan>& lines) const = 0;

  // Records kernels that drop the others.
  virtual void record(runtime::Recorder& recorder, const GpuLines& lines) const = 0;
};

}  // namespace lockstep::lines
