#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "lockstep/buffer.h"
#include "lockstep/device.h"

namespace lockstep {

namespace runtime {
class Recorder;
}

/// The most elements that one operation takes.
inline constexpr std::size_t kMaxCount = std::size_t{3} << 30;

/// How many leading elements of its input an operation takes: by default, all of them.
class Count {
 public:
  Count() = default;
  Count(std::size_t exact) : exact_(exact) {}
  /// The buffer's first element, read on the device when the step runs.
  Count(const Buffer<std::uint32_t>& on_device) : on_device_(&on_device) {}

 private:
  friend struct runtime::Access;

  std::optional<std::size_t> exact_;
  const Buffer<std::uint32_t>* on_device_ = nullptr;
};

/// A chain of operations that runs with one wait, and one submit unless it is long enough to risk a
/// watchdog. It keeps their buffers alive.
/// One thread at a time may use a batch.
class Batch {
 public:
  explicit Batch(const Device& device);
  Batch(Batch&&) noexcept;
  Batch& operator=(Batch&&) noexcept;
  ~Batch();

  /// Runs what was recorded, and leaves the batch empty for reuse. If a step fails, it changes
  /// nothing but the count that reports the size needed, later steps skip, and this throws.
  void run();

 private:
  friend struct runtime::Access;

  std::unique_ptr<runtime::Recorder> recorder_;
};

}  // namespace lockstep
