// The Vulkan functions that Lockstep calls, loaded at run time. They are members rather than
// globals, so they cannot clash with a caller that links Vulkan itself.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <memory>
#include <vector>

// clang-format off
#define LOCKSTEP_VULKAN_FUNCTIONS(X)                                                              \
  X(vkDestroyInstance) X(vkEnumeratePhysicalDevices) X(vkEnumerateDeviceExtensionProperties)      \
  X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceProperties2)                              \
  X(vkGetPhysicalDeviceFeatures2) X(vkGetPhysicalDeviceMemoryProperties)                          \
  X(vkGetPhysicalDeviceQueueFamilyProperties)                                                     \
  X(vkCreateDevice) X(vkDestroyDevice) X(vkGetDeviceQueue) X(vkQueueSubmit) X(vkQueueWaitIdle)    \
  X(vkCreateBuffer) X(vkDestroyBuffer) X(vkGetBufferMemoryRequirements) X(vkAllocateMemory)       \
  X(vkFreeMemory) X(vkBindBufferMemory) X(vkMapMemory) X(vkGetBufferDeviceAddress)                \
  X(vkCreateShaderModule) X(vkDestroyShaderModule) X(vkCreatePipelineLayout)                      \
  X(vkDestroyPipelineLayout) X(vkCreateComputePipelines) X(vkDestroyPipeline)                     \
  X(vkCreateCommandPool) X(vkDestroyCommandPool) X(vkResetCommandPool)                            \
  X(vkAllocateCommandBuffers) X(vkBeginCommandBuffer) X(vkEndCommandBuffer)                       \
  X(vkCreateQueryPool) X(vkDestroyQueryPool) X(vkGetQueryPoolResults)                             \
  X(vkCmdBindPipeline) X(vkCmdPushConstants) X(vkCmdDispatch) X(vkCmdDispatchIndirect)            \
  X(vkCmdCopyBuffer) X(vkCmdFillBuffer) X(vkCmdPipelineBarrier) X(vkCmdResetQueryPool)            \
  X(vkCmdWriteTimestamp) X(vkCreateFence) X(vkDestroyFence) X(vkResetFences) X(vkWaitForFences)
// clang-format on

namespace lockstep::runtime::vulkan {

// Throws unless `result` is a success.
void check(VkResult result, const char* action);

// A zeroed Vulkan struct with its type set.
template <class Struct>
Struct typed(VkStructureType type) {
  Struct value{};
  value.sType = type;
  return value;
}

// Makes the two calls of Vulkan's count-then-fill convention.
template <class Element, class Enumerate>
std::vector<Element> enumerate(Enumerate call) {
  uint32_t count = 0;
  call(&count, nullptr);
  std::vector<Element> elements(count);
  call(&count, elements.data());
  elements.resize(count);
  return elements;
}

bool has_extension(const std::vector<VkExtensionProperties>& extensions, const char* name);

class Instance {
 public:
  Instance();
  // The caller's, which it goes on owning. A null `find_function` means the system loader's.
  Instance(VkInstance callers, PFN_vkGetInstanceProcAddr find_function);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  VkInstance handle = VK_NULL_HANDLE;

#define LOCKSTEP_DECLARE(name) PFN_##name name = nullptr;
  LOCKSTEP_VULKAN_FUNCTIONS(LOCKSTEP_DECLARE)
#undef LOCKSTEP_DECLARE

 private:
  // Returns whether it found them all.
  bool load_functions(PFN_vkGetInstanceProcAddr find_function);

  bool owned_ = true;
};

}  // namespace lockstep::runtime::vulkan
