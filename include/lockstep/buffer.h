#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "lockstep/device.h"

namespace lockstep {

class Column;

namespace runtime {
struct BufferStorage;
}

/// A place in the caller's VkBuffer. docs/interop.md lists the usage flags that it needs.
struct VulkanBuffer {
  void* buffer = nullptr;
  std::size_t offset = 0;  ///< In bytes; a multiple of 16.
};

namespace detail {

/// The part of `Buffer` that does not depend on the element type.
class RawBuffer {
 public:
  RawBuffer(RawBuffer&& other) noexcept
      : storage_(std::move(other.storage_)), size_(std::exchange(other.size_, 0)) {}
  RawBuffer& operator=(RawBuffer&& other) noexcept {
    storage_ = std::move(other.storage_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  /// The number of elements.
  std::size_t size() const noexcept { return size_; }

 protected:
  RawBuffer() = default;
  RawBuffer(const Device& device, std::size_t size, std::size_t element_bytes);
  RawBuffer(const Device& device, void* memory, std::size_t size, std::size_t element_bytes);
  RawBuffer(const Device& device, VulkanBuffer memory, std::size_t size, std::size_t element_bytes);
  ~RawBuffer() = default;

  void write_elements(const void* from, std::size_t first, std::size_t count);
  void read_elements(void* to, std::size_t first, std::size_t count) const;

 private:
  friend struct runtime::Access;
  friend class lockstep::Column;

  std::shared_ptr<runtime::BufferStorage> storage_;
  std::size_t size_ = 0;
};

}  // namespace detail

/// An array in a device's memory. It stays on the device where it was made.
template <class T>
class Buffer : public detail::RawBuffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// The contents start undefined.
  Buffer(const Device& device, std::size_t size) : RawBuffer(device, size, sizeof(T)) {}

  Buffer(const Device& device, std::span<const T> contents) : Buffer(device, contents.size()) {
    write(contents);
  }

  /// Uses the caller's memory, which must outlive the buffer: host memory on "cpu", and on "cuda"
  /// a device pointer of the primary context, aligned to 16 bytes.
  static Buffer wrap(const Device& device, T* memory, std::size_t size) {
    return Buffer(device, memory, size);
  }

  /// Likewise, on a device from `adopt_vulkan`.
  static Buffer wrap_vulkan(const Device& device, VulkanBuffer memory, std::size_t size) {
    return Buffer(device, memory, size);
  }

  void write(std::span<const T> from, std::size_t first = 0) {
    write_elements(from.data(), first, from.size());
  }

  void read(std::span<T> to, std::size_t first = 0) const {
    read_elements(to.data(), first, to.size());
  }

  std::vector<T> read() const {
    std::vector<T> contents(size());
    read(contents);
    return contents;
  }

 private:
  friend class Column;

  Buffer() = default;
  Buffer(const Device& device, T* memory, std::size_t size)
      : RawBuffer(device, memory, size, sizeof(T)) {}
  Buffer(const Device& device, VulkanBuffer memory, std::size_t size)
      : RawBuffer(device, memory, size, sizeof(T)) {}
};

}  // namespace lockstep
