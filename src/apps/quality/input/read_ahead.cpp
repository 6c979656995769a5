#include "apps/quality/input/read_ahead.h"

#include "apps/quality/frame_layout.h"
#include "runtime/cpu/start_thread.h"

namespace lockstep::quality {

ReadAhead::ReadAhead(Clip& clip, std::function<std::size_t(std::uint64_t)> bytes_wanted,
                     Sampling sampling, runtime::Counters& counters)
    : clip_(clip),
      bytes_wanted_(std::move(bytes_wanted)),
      sampling_(sampling),
      counters_(counters),
      frame_bytes_(clip.info.format.frame_bytes()) {
  for (runtime::HostPages& pages : slots_) pages = runtime::HostPages(frame_bytes_);
  thread_ = runtime::start_thread("read " + clip.info.name, [this] {
    std::exception_ptr failure;
    try {
      read_frames();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = failure;
    ended_ = true;
    changed_.notify_all();
  });
}

ReadAhead::~ReadAhead() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  clip_.cancel();
  thread_.join();
}

bool ReadAhead::read_frame(std::uint64_t number) {
  const std::span bytes(slots_.at(number % slots_.size()).data<std::uint8_t>(), frame_bytes_);
  const std::size_t wanted = bytes_wanted_(number);
  if (!clip_.read(bytes.first(wanted))) return false;
  const ClipInfo& info = clip_.info;
  ReadFrame& frame = frames_.at(number % frames_.size());
  frame.bytes = bytes;
  frame.seconds = clip_.frame_seconds();
  if (!frame.seconds && info.frame_rate != 0) {
    frame.seconds = static_cast<double>(number) / info.frame_rate;
  }
  frame.thumbnail.reset();
  if (wanted >= FrameLayout(info.format).luma_bytes()) {
    frame.thumbnail.emplace(info.format, bytes.data(), sampling_);
  }
  return true;
}

void ReadAhead::read_frames() {
  for (std::uint64_t frame = 0;; ++frame) {
    std::unique_lock lock(mutex_);
    read_ = frame;
    changed_.notify_all();
    changed_.wait(lock, [&] { return stopping_ || frame < released_ + slots_.size(); });
    if (stopping_) return;
    lock.unlock();
    const runtime::StageTimer timer(counters_, "read");
    if (!read_frame(frame)) return;
  }
}

const ReadFrame* ReadAhead::peek() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ended_ || taken_ < read_; });
  if (taken_ < read_) return &frames_.at(taken_ % frames_.size());
  if (failure_) std::rethrow_exception(failure_);
  return nullptr;
}

const ReadFrame* ReadAhead::next() {
  {
    const std::lock_guard lock(mutex_);
    released_ = taken_;
  }
  changed_.notify_all();
  const ReadFrame* frame = peek();
  if (frame != nullptr) ++taken_;
  return frame;
}

}  // namespace lockstep::quality
