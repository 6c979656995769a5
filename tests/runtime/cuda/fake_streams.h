// The fake driver's streams. Work runs as late as it may, when something waits for it, so a missing
// wait or dependency gives wrong results.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace lockstep::testing {

class FakeStreams {
 public:
  // How much had been queued on some streams: what an event holds.
  using Marks = std::vector<std::pair<CUstream, std::size_t>>;

  // Such a stream and the legacy default one wait for each other. Unknown handles do not.
  void set_blocking(CUstream stream) { streams_[stream].is_blocking = true; }

  void enqueue(CUstream handle, std::function<void()> work, Marks after = {}) {
    handle = known_as(handle);
    Stream& stream = streams_[handle];
    for (const auto& [other, its] : streams_) {
      const bool waits = handle == CU_STREAM_LEGACY
                             ? its.is_blocking
                             : stream.is_blocking && other == CU_STREAM_LEGACY;
      if (waits) after.emplace_back(other, its.queued());
    }
    stream.pending.push_back({std::move(after), std::move(work)});
  }

  Marks end_of(CUstream handle) {
    return {{known_as(handle), streams_[known_as(handle)].queued()}};
  }

  Marks end_of_all() const {
    Marks marks;
    for (const auto& [handle, stream] : streams_) marks.emplace_back(handle, stream.queued());
    return marks;
  }

  std::size_t pending(const Marks& marks) {
    std::size_t count = 0;
    for (const auto& [handle, end] : marks) count += end - std::min(end, streams_[handle].done);
    return count;
  }

  void run_until(const Marks& marks) {
    for (const auto& [handle, end] : marks) {
      for (Stream& stream = streams_[handle]; stream.done < end; ++stream.done) {
        const Step step = std::move(stream.pending.front());
        stream.pending.pop_front();
        run_until(step.after);
        step.work();
      }
    }
  }

 private:
  struct Step {
    Marks after;
    std::function<void()> work;
  };
  struct Stream {
    std::size_t queued() const { return done + pending.size(); }

    std::deque<Step> pending;
    std::size_t done = 0;
    bool is_blocking = false;
  };

  static CUstream known_as(CUstream handle) {
    return handle != nullptr ? handle : CU_STREAM_LEGACY;
  }

  std::map<CUstream, Stream> streams_;
};

}  // namespace lockstep::testing
