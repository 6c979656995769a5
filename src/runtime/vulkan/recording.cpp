#include "runtime/vulkan/recording.h"

#include <bit>

#include "runtime/vulkan/submits.h"

namespace lockstep::runtime::vulkan {

void write_signature(std::span<const Command> commands, std::vector<u64>& signature) {
  const auto add = [&](std::initializer_list<u64> words) {
    signature.insert(signature.end(), words);
  };
  // By serial number, since a new buffer may get the address and the handle of a destroyed one.
  const auto add_region = [&](Region region) {
    add({region.memory != nullptr ? region.memory->serial_number() : 0, region.offset,
         region.size});
  };
  const Overloaded add_command{
      [&](const CopyCommand& copy) {
        add_region(copy.from);
        add_region(copy.to);
        add({copy.is_beside_launches});
      },
      [&](const ClearCommand& clear) { add_region(clear.region); },
      [&](const LaunchCommand& launch) {
        add({reinterpret_cast<u64>(launch.kernel), launch.max_groups, launch.header.control.address,
             launch.header.grid, launch.header.step});
        add_region(launch.indirect_grid);
        const auto args = std::bit_cast<std::array<u64, kMaxArgsBytes / sizeof(u64)>>(launch.args);
        signature.insert(signature.end(), args.begin(), args.end());
      },
      [](const auto&) {}};
  signature.clear();
  for (const Command& command : commands) {
    signature.push_back(command.index());
    std::visit(add_command, command);
  }
}

Recording::Recording(const LogicalDevice& device, const Encoder& encoder)
    : device_(device), encoder_(encoder), pool_(device, device.api.vkDestroyCommandPool) {
  auto pool = typed<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.queueFamilyIndex = device.adapter.queue_family;
  pool_.create(device.api.vkCreateCommandPool, pool, "create a command pool");
}

void Recording::encode(std::span<const Command> commands, VkQueryPool queries,
                       uint32_t timestamps) {
  const Instance& api = device_.api;
  in_use_ = 0;
  check(api.vkResetCommandPool(device_.handle, pool_, 0), "reset a command pool");

  const auto begin = typed<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  if (timestamps == 0) queries = VK_NULL_HANDLE;
  uint32_t next_query = 0;
  while (!commands.empty()) {
    const bool is_first = in_use_ == 0;
    const std::span<const Command> part = take_submit(commands);
    VkCommandBuffer target = next_buffer();
    check(api.vkBeginCommandBuffer(target, &begin), "record commands");
    if (is_first && timestamps != 0) api.vkCmdResetQueryPool(target, queries, 0, timestamps);
    if (is_first && device_.is_adopted()) encoder_.encode_full_barrier(target);
    next_query = encoder_.encode(target, part, queries, next_query);
    if (commands.empty() && device_.is_adopted()) encoder_.encode_full_barrier(target);
    check(api.vkEndCommandBuffer(target), "record commands");
  }
}

VkCommandBuffer Recording::next_buffer() {
  if (in_use_ == buffers_.size()) {
    auto one = typed<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    one.commandPool = pool_;
    one.commandBufferCount = 1;
    VkCommandBuffer buffer = VK_NULL_HANDLE;
    check(device_.api.vkAllocateCommandBuffers(device_.handle, &one, &buffer),
          "create a command buffer");
    buffers_.push_back(buffer);
  }
  return buffers_[in_use_++];
}

}  // namespace lockstep::runtime::vulkan
