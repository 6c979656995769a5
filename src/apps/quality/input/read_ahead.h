#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "apps/quality/input/clip.h"
#include "runtime/counters.h"
#include "runtime/cpu/host_pages.h"

namespace lockstep::quality {

// Reads a clip on a thread of its own, a few frames ahead of their use.
class ReadAhead {
 public:
  // `bytes_wanted` says how much of each frame to read, given its number.
  ReadAhead(Clip& clip, std::function<std::size_t(std::uint64_t)> bytes_wanted,
            runtime::Counters& counters);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  // Valid until the next call, and empty at the end. An error is thrown in its frame's turn.
  std::span<const std::uint8_t> next();
  std::uint64_t frames_taken() const { return taken_; }

 private:
  void read_frames();
  std::span<std::uint8_t> slot(std::uint64_t frame) const;

  Clip& clip_;
  std::function<std::size_t(std::uint64_t)> bytes_wanted_;
  runtime::Counters& counters_;
  std::size_t frame_bytes_;
  std::array<runtime::HostPages, 3> slots_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t read_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t released_ = 0;
  bool ended_ = false;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace lockstep::quality
