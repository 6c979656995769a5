// Keeps a GPU busy during a clip: it scores one group of frames while the next is being gathered.
#pragma once

#include <exception>
#include <optional>
#include <thread>

#include "apps/quality/meter.h"

namespace lockstep::quality {

// Frames that the CPU is to score go straight to the meter. Use the meter only through the queue.
class FrameQueue {
 public:
  explicit FrameQueue(Meter& meter);
  FrameQueue(const FrameQueue&) = delete;
  FrameQueue& operator=(const FrameQueue&) = delete;
  ~FrameQueue();

  // As the meter's. The frames may be reused once it returns, and an error may be an earlier one's.
  void take(Meter::Frame reference, std::optional<Meter::Frame> distorted);
  // Waits for every frame.
  QualityScores scores();

 private:
  void submit();
  void wait();

  Meter& meter_;
  std::size_t frames_a_submit_;
  bool is_staging_ = false;
  StagedFrames gathering_;
  StagedFrames running_;
  std::thread thread_;
  std::exception_ptr failure_;
};

}  // namespace lockstep::quality
