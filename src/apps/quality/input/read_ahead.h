#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "apps/quality/input/clip.h"
#include "apps/quality/input/thumbnail.h"
#include "runtime/counters.h"
#include "runtime/cpu/host_pages.h"

namespace lockstep::quality {

struct ReadFrame {
  std::span<const std::uint8_t> bytes;  // A whole frame's, of which only those wanted are valid.
  std::optional<double> seconds;        // From the clip's first frame, if its timing is known.
  std::optional<Thumbnail> thumbnail;   // If its luma was read.
};

// Reads a clip on a thread of its own, a few frames ahead of their use.
class ReadAhead {
 public:
  // `bytes_wanted` says how much of each frame to read, given its number.
  ReadAhead(Clip& clip, std::function<std::size_t(std::uint64_t)> bytes_wanted, Sampling sampling,
            runtime::Counters& counters);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  // Valid until the next call, and null at the end. An error is thrown in its frame's turn.
  const ReadFrame* next();
  // What `next` will give. The frame before stays valid.
  const ReadFrame* peek();
  std::uint64_t frames_taken() const { return taken_; }

 private:
  void read_frames();
  bool read_frame(std::uint64_t number);

  Clip& clip_;
  std::function<std::size_t(std::uint64_t)> bytes_wanted_;
  Sampling sampling_;
  runtime::Counters& counters_;
  std::size_t frame_bytes_;
  std::array<runtime::HostPages, 3> slots_;
  std::array<ReadFrame, 3> frames_;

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
