// The Vulkan objects that a renderer would have already. Nothing here knows Lockstep, except that
// it enables the features and the buffer usages that docs/interop.md lists.
#pragma once

#include <vulkan/vulkan.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace example {

struct GpuBuffer {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  void* mapped = nullptr;  // Null unless it is for staging.
};

class Renderer {
 public:
  // Takes the first device, or the first of the type `preferred` if there is one.
  explicit Renderer(VkPhysicalDeviceType preferred = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  ~Renderer();

  // These live as long as the renderer.
  GpuBuffer device_buffer(std::size_t bytes);
  GpuBuffer staging_buffer(std::size_t bytes);
  VkCommandBuffer record(const std::function<void(VkCommandBuffer)>& commands);

  void submit_and_wait(VkCommandBuffer commands) const;

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  std::uint32_t queue_family = 0;
  bool has_subgroup_size_control = false;

 private:
  void create_instance();
  void choose_physical_device(VkPhysicalDeviceType preferred);
  void create_device();
  GpuBuffer create_buffer(std::size_t bytes, VkMemoryPropertyFlags properties);

  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  std::vector<GpuBuffer> buffers_;
};

}  // namespace example
