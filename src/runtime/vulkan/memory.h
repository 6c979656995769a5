#pragma once

#include "runtime/backend.h"
#include "runtime/vulkan/adapter.h"

namespace lockstep::runtime::vulkan {

// What transfers and indirect dispatches take instead of an address.
struct BufferPlace {
  VkBuffer buffer;
  VkDeviceSize offset;
};

class BufferMemory : public Memory {
 public:
  BufferPlace start() const { return start_; }

 protected:
  using Memory::Memory;

  void locate_in(const LogicalDevice& device, BufferPlace start, void* mapped);

 private:
  BufferPlace start_{};
};

// A buffer with an allocation of its own.
class VulkanMemory final : public BufferMemory {
 public:
  VulkanMemory(const LogicalDevice& device, std::size_t bytes, Placement placement);

 private:
  Owned<VkDeviceMemory> allocation_;
  Owned<VkBuffer> buffer_;
};

// Part of a buffer that the caller owns.
class BorrowedMemory final : public BufferMemory {
 public:
  BorrowedMemory(const LogicalDevice& device, VulkanBuffer memory, std::size_t bytes);
};

inline BufferPlace place_of(Region region) {
  const BufferPlace start = static_cast<const BufferMemory*>(region.memory)->start();
  return {start.buffer, start.offset + region.offset};
}

}  // namespace lockstep::runtime::vulkan
