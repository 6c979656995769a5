#include "apps/quality/input/read_ahead.h"

#include "runtime/cpu/start_thread.h"

namespace lockstep::quality {

ReadAhead::ReadAhead(Clip& clip, std::function<std::size_t(std::uint64_t)> bytes_wanted,
                     runtime::Counters& counters)
    : clip_(clip),
      bytes_wanted_(std::move(bytes_wanted)),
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

std::span<std::uint8_t> ReadAhead::slot(std::uint64_t frame) const {
  return {slots_.at(frame % slots_.size()).data<std::uint8_t>(), frame_bytes_};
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
    if (!clip_.read(slot(frame).first(bytes_wanted_(frame)))) return;
  }
}

std::span<const std::uint8_t> ReadAhead::next() {
  std::unique_lock lock(mutex_);
  released_ = taken_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return ended_ || taken_ < read_; });
  if (taken_ < read_) return slot(taken_++);
  if (failure_) std::rethrow_exception(failure_);
  return {};
}

}  // namespace lockstep::quality
