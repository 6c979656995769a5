// Work that is queued on the caller's CUDA streams, and memory that is reused in their order.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "lockstep/interop.h"

namespace lockstep::python {

class StreamPool;
using Event = std::shared_ptr<const detail::CudaEvent>;

// What streams may still be doing with one array. It gives a pooled array's memory back.
struct StreamUse {
  StreamUse() = default;
  StreamUse(const StreamUse&) = delete;
  StreamUse& operator=(const StreamUse&) = delete;
  ~StreamUse();

  Event last() const { return last_event.load(); }

  std::atomic<Event> last_event;           // After our own latest work on it.
  std::shared_ptr<StreamPool> pool;        // Set once it is pooled or exported.
  std::optional<Buffer<std::byte>> block;  // The pool's memory that it lies in.
  bool is_exported = false;                // Then another library may read it on any stream.
};

// Freeing CUDA memory makes the host wait, so results and scratch come from here instead. A block
// is handed out again at once, with an event that its next user's stream waits for.
class StreamPool : public std::enable_shared_from_this<StreamPool> {
 public:
  explicit StreamPool(Device device) : device_(std::move(device)) {}

  const Device& device() const { return device_; }

  std::unique_ptr<StreamUse> lend(std::size_t bytes);
  void give_back(Buffer<std::byte> block, Event last_use);

  // Queues the operations after all earlier work on these arrays, and does not wait.
  void enqueue(void* stream, std::span<StreamUse* const> arrays, const Operations& operations);

 private:
  struct Idle {
    Buffer<std::byte> block;
    Event last_use;
  };

  std::optional<Idle> take_idle(std::size_t bytes);
  void trim_to(std::size_t bytes);

  Device device_;
  std::mutex enqueue_mutex_;
  std::mutex mutex_;
  std::deque<Idle> idle_;  // The oldest first.
  std::size_t lent_bytes_ = 0;
  std::atomic<std::size_t> peak_lent_bytes_ = 0;
};

}  // namespace lockstep::python
