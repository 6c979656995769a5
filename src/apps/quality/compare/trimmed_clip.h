#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "apps/quality/input/read_ahead.h"
#include "kernel/dialect.h"

namespace lockstep::quality {

// The longer clip may be an endless stream.
inline constexpr double kMaxCountingSeconds = 20;

// A clip after its skipped frames, which are not numbered or timed.
class TrimmedClip {
 public:
  // `bytes_wanted` says how much of each frame to read. Another thread calls it.
  TrimmedClip(Clip& clip, u64 skipped, std::function<std::size_t(u64)> bytes_wanted,
              Sampling sampling, runtime::Counters& counters);

  const ClipInfo& info() const { return clip_.info; }
  // Zero if unknown.
  u64 expected_frames() const;

  // Valid until the next call, and null at the end.
  const ReadFrame* next();
  // What `next` will give, once it has given a frame.
  const ReadFrame* following() { return frames_.peek(); }
  // When the frame from `next` comes on screen, if that is known.
  std::optional<double> start_seconds() const;
  // When it leaves. This waits for the frame after it, and needs a frame rate.
  double end_seconds();

  // Reads to the end, and says how many frames there are.
  std::string length();
  // The whole clip's, with its skipped frames, if it has been read to its end.
  std::optional<u64> frame_count() const;
  std::optional<double> duration() const;

 private:
  const ReadFrame* take();

  Clip& clip_;
  u64 skipped_;
  std::optional<double> latest_seconds_;
  double latest_interval_ = 0;
  double origin_seconds_ = 0;
  bool has_ended_ = false;
  std::atomic<bool> is_counting_ = false;
  ReadAhead frames_;
};

}  // namespace lockstep::quality
