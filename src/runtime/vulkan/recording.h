#pragma once

#include <span>
#include <vector>

#include "runtime/vulkan/encoder.h"

namespace lockstep::runtime::vulkan {

// Words that are equal only if the commands would be encoded alike.
void write_signature(std::span<const Command> commands, std::vector<u64>& signature);

// A batch's command buffers, one for each submit. They may be submitted any number of times.
class Recording {
 public:
  Recording(const LogicalDevice& device, const Encoder& encoder);

  // Replaces what it held. The first `timestamps` of `queries` are reset, and then written.
  void encode(std::span<const Command> commands, VkQueryPool queries = VK_NULL_HANDLE,
              uint32_t timestamps = 0);

  std::span<const VkCommandBuffer> buffers() const { return std::span(buffers_).first(in_use_); }

 private:
  VkCommandBuffer next_buffer();

  const LogicalDevice& device_;
  const Encoder& encoder_;
  Owned<VkCommandPool> pool_;
  std::vector<VkCommandBuffer> buffers_;
  std::size_t in_use_ = 0;
};

}  // namespace lockstep::runtime::vulkan
