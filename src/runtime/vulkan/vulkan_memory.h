#pragma once

#include "runtime/backend.h"
#include "runtime/vulkan/vulkan_adapter.h"

namespace lockstep::runtime::vulkan {

// A buffer with an allocation of its own.
class VulkanMemory final : public Memory {
 public:
  VulkanMemory(const LogicalDevice& device, std::size_t bytes, Placement placement);

  VkBuffer buffer() const { return buffer_; }

 private:
  Owned<VkDeviceMemory> allocation_;
  Owned<VkBuffer> buffer_;
};

inline VkBuffer buffer_of(Region region) {
  return static_cast<const VulkanMemory*>(region.memory)->buffer();
}

}  // namespace lockstep::runtime::vulkan
