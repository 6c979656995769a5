#pragma once

#include <algorithm>

#include "apps/quality/motion_series.h"
#include "kernel/dialect.h"
#include "lockstep/quality.h"

namespace lockstep::quality {

// Which frames of the trimmed distorted clip are looked at.
struct Schedule {
  Schedule(const ClipOptions& clip_options, MotionReach motion_reach)
      : options(clip_options),
        reach(motion_reach),
        first(std::max<u64>(options.part_begin, reach.before) - reach.before),
        end(options.max_frames - std::min(options.part_end, options.max_frames) > reach.after
                ? options.part_end + reach.after
                : options.max_frames) {}

  bool is_in_part(u64 frame) const {
    return frame >= options.part_begin && frame < std::min(options.part_end, end);
  }
  bool scores(u64 frame) const { return is_in_part(frame) && frame % options.subsample == 0; }

  const ClipOptions& options;
  MotionReach reach;
  u64 first;
  u64 end;
};

}  // namespace lockstep::quality
