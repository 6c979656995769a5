#pragma once

#include <memory>
#include <optional>

#include "lockstep/device.h"
#include "lockstep/interop.h"
#include "runtime/choice/cuda_visibility.h"
#include "runtime/vulkan/api.h"

namespace lockstep::runtime::vulkan {

// A physical device, and what Lockstep needs to know of it.
struct Adapter {
  std::shared_ptr<const Instance> instance;
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  DeviceInfo info;  // Without a name, which depends on the other adapters.
  VkPhysicalDeviceType type = VK_PHYSICAL_DEVICE_TYPE_OTHER;
  std::optional<GpuUuid> nvidia_uuid;  // Empty for other vendors' devices.
  VkPhysicalDeviceMemoryProperties memory{};
  VkDeviceSize max_allocation_bytes = 0;
  uint32_t queue_family = 0;
  uint32_t timestamp_bits = 0;
  double seconds_per_tick = 0;
  bool has_size_control = false;
  bool can_pin_wave_size = false;
  bool is_portability_subset = false;
  VkDevice callers_device = VK_NULL_HANDLE;  // Null unless the device was adopted.
  VkQueue callers_queue = VK_NULL_HANDLE;
};

Adapter inspect_adapter(std::shared_ptr<const Instance> instance, VkPhysicalDevice handle);
Adapter inspect_callers_adapter(const VulkanHandles& handles);

// A logical device with the features that kernels use, and one queue.
class LogicalDevice {
 public:
  explicit LogicalDevice(Adapter physical);
  LogicalDevice(const LogicalDevice&) = delete;
  LogicalDevice& operator=(const LogicalDevice&) = delete;
  ~LogicalDevice() {
    if (!is_adopted()) api.vkDestroyDevice(handle, nullptr);
  }

  bool is_adopted() const { return adapter.callers_device != VK_NULL_HANDLE; }

  const Adapter adapter;
  const Instance& api;
  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
};

// Owns an object of a device, even when the constructor that made it goes on to throw.
template <class Handle>
class Owned {
 public:
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned(const LogicalDevice& device, Destroy destroy) : device_(device.handle), destroy_(destroy) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { destroy_(device_, handle_, nullptr); }

  // Vulkan leaves a handle undefined when creating it fails, so it is kept only on success.
  template <class Create, class Info>
  void create(Create create_object, const Info& info, const char* action) {
    Handle created = VK_NULL_HANDLE;
    check(create_object(device_, &info, nullptr, &created), action);
    handle_ = created;
  }

  operator Handle() const { return handle_; }

 private:
  VkDevice device_;
  Destroy destroy_;
  Handle handle_ = VK_NULL_HANDLE;
};

}  // namespace lockstep::runtime::vulkan
