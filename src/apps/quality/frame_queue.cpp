#include "apps/quality/frame_queue.h"

#include <algorithm>
#include <utility>

#include "runtime/cpu/start_thread.h"

namespace lockstep::quality {
namespace {

// Enough to hide the cost of a submit, in little pinned memory.
constexpr std::size_t kBytesASubmit = std::size_t{16} << 20;
// A frame is uploaded while the one before it in the submit is scored.
constexpr std::size_t kMinFramesASubmit = 2;
constexpr std::size_t kMaxFramesASubmit = 16;
// Larger frames go one at a time, in chunks, rather than pin eight times their size.
constexpr std::size_t kMaxStagedFrameBytes = std::size_t{32} << 20;

}  // namespace

FrameQueue::FrameQueue(Meter& meter)
    : meter_(meter),
      frames_a_submit_(std::clamp(kBytesASubmit / (2 * meter.bytes_read()), kMinFramesASubmit,
                                  kMaxFramesASubmit)) {}

FrameQueue::~FrameQueue() {
  if (thread_.joinable()) thread_.join();
}

void FrameQueue::take(Meter::Frame reference, std::optional<Meter::Frame> distorted) {
  if (!is_staging_) {
    meter_.take(reference, distorted);
    is_staging_ = meter_.bytes_read() <= kMaxStagedFrameBytes &&
                  meter_.reserve_staging(frames_a_submit_, {&gathering_, &running_});
    return;
  }
  meter_.stage(reference, distorted, gathering_);
  if (gathering_.frames.size() == frames_a_submit_) submit();
}

void FrameQueue::submit() {
  wait();
  if (gathering_.frames.empty()) return;
  std::swap(gathering_, running_);
  thread_ = runtime::start_thread("drive the GPU", [this] {
    try {
      meter_.take_on_gpu(running_);
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
}

void FrameQueue::wait() {
  if (thread_.joinable()) thread_.join();
  try {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  } catch (const Error& error) {
    meter_.fall_back_or_rethrow(error);
    is_staging_ = false;
    meter_.take_on_cpu(running_);
    meter_.take_on_cpu(gathering_);
  }
}

QualityScores FrameQueue::scores() {
  submit();
  wait();
  return meter_.sheet().scores();
}

}  // namespace lockstep::quality
