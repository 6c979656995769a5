#pragma once

#include <deque>
#include <optional>
#include <string>

#include "apps/quality/input/thumbnail.h"
#include "kernel/dialect.h"

namespace lockstep::quality {

// Notices when clips that are paired by number are out of step.
class SlipWatch {
 public:
  struct Slip {
    u64 frame;
    u64 better_reference_frame;
  };

  // Call it for each frame in order, with whichever thumbnails there are.
  void add(u64 frame, const std::optional<Thumbnail>& reference,
           const std::optional<Thumbnail>& distorted);
  // The first distorted frame that a neighbouring reference frame matches far better.
  std::optional<Slip> finish();

 private:
  struct Pair {
    u64 frame;
    std::optional<Thumbnail> reference;
    std::optional<Thumbnail> distorted;
  };

  void judge(const Pair& pair);

  std::deque<Pair> recent_;
  std::size_t unjudged_ = 0;  // The last of `recent_`, which wait for their later neighbours.
  std::optional<Slip> suspect_;
  u32 suspects_in_a_row_ = 0;
  bool is_sure_ = false;
};

}  // namespace lockstep::quality
