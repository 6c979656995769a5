#pragma once

#include <algorithm>

#include "kernel/dialect.h"
#include "lockstep/quality.h"

namespace lockstep::quality {

// The most frames on each side of a scored one that any model's motion depends on.
inline constexpr u64 kMotionFramesBefore = 4;
inline constexpr u64 kMotionFramesAfter = 2;

// Which frames of the trimmed distorted clip are looked at.
struct Schedule {
  explicit Schedule(const ClipOptions& clip_options)
      : options(clip_options),
        first(std::max(options.part_begin, kMotionFramesBefore) - kMotionFramesBefore),
        end(options.max_frames - std::min(options.part_end, options.max_frames) > kMotionFramesAfter
                ? options.part_end + kMotionFramesAfter
                : options.max_frames) {}

  bool is_in_part(u64 frame) const {
    return frame >= options.part_begin && frame < std::min(options.part_end, end);
  }
  bool scores(u64 frame) const { return is_in_part(frame) && frame % options.subsample == 0; }

  const ClipOptions& options;
  u64 first;
  u64 end;
};

}  // namespace lockstep::quality
