#pragma once

#include <span>
#include <unordered_map>

#include "runtime/backend.h"
#include "runtime/vulkan/adapter.h"

namespace lockstep::runtime::vulkan {

struct MemoryUse {
  VkPipelineStageFlags stages;
  VkAccessFlags accesses;
};

// Builds pipelines, and writes the runtime's commands into a command buffer.
class Encoder {
 public:
  explicit Encoder(const LogicalDevice& device);
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder();

  void compile(const KernelCode& kernel);

  // Their kernels must be compiled. Barriers order the commands with each other, and before later
  // submits to the queue. Unless `queries` is null, timestamps go there from index `next_query` on.
  // Returns the index after the last.
  uint32_t encode(VkCommandBuffer target, std::span<const Command> commands,
                  VkQueryPool queries = VK_NULL_HANDLE, uint32_t next_query = 0) const;

  // Orders Lockstep's commands with the caller's, whatever stages those use.
  void encode_full_barrier(VkCommandBuffer target) const;

 private:
  void encode_launch(VkCommandBuffer target, const LaunchCommand& launch) const;
  void encode_barrier(VkCommandBuffer target, MemoryUse earlier, MemoryUse next) const;

  const LogicalDevice& device_;
  Owned<VkPipelineLayout> layout_;
  std::unordered_map<const KernelCode*, VkPipeline> pipelines_;
};

}  // namespace lockstep::runtime::vulkan
