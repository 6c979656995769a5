#include "runtime/vulkan/encoder.h"

#include <array>
#include <string>
#include <utility>

#include "runtime/errors.h"
#include "runtime/vulkan/memory.h"

namespace lockstep::runtime::vulkan {
namespace {

constexpr uint32_t kHeaderBytes = sizeof(kernels::LaunchHeader);

constexpr MemoryUse operator|(MemoryUse a, MemoryUse b) {
  return {a.stages | b.stages, a.accesses | b.accesses};
}

constexpr MemoryUse kByKernel{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                              VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
constexpr MemoryUse kByTransfer{VK_PIPELINE_STAGE_TRANSFER_BIT,
                                VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
constexpr MemoryUse kAsGrid{VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT,
                            VK_ACCESS_INDIRECT_COMMAND_READ_BIT};
constexpr MemoryUse kByDevice = kByKernel | kByTransfer | kAsGrid;
constexpr MemoryUse kAnyUse =
    kByDevice | MemoryUse{VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT};

constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;

bool is_beside_launches(const Command& command) {
  const auto* copy = std::get_if<CopyCommand>(&command);
  return copy != nullptr && copy->is_beside_launches;
}

MemoryUse uses_of(const Command& command) {
  // The barrier before such a copy also serves the launches beside it.
  if (is_beside_launches(command)) return kByDevice;
  const auto* launch = std::get_if<LaunchCommand>(&command);
  if (launch == nullptr) return kByTransfer;
  return launch->indirect_grid.memory != nullptr ? kByKernel | kAsGrid : kByKernel;
}

}  // namespace

Encoder::Encoder(const LogicalDevice& device)
    : device_(device), layout_(device, device.api.vkDestroyPipelineLayout) {
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, kHeaderBytes + kMaxArgsBytes};
  auto create = typed<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  create.pushConstantRangeCount = 1;
  create.pPushConstantRanges = &pushed;
  layout_.create(device.api.vkCreatePipelineLayout, create, "create a pipeline layout");
}

Encoder::~Encoder() {
  for (const auto& [kernel, pipeline] : pipelines_) {
    device_.api.vkDestroyPipeline(device_.handle, pipeline, nullptr);
  }
}

void Encoder::compile(const KernelCode& kernel) {
  if (pipelines_.contains(&kernel)) return;
  const Adapter& adapter = device_.adapter;
  const std::string action = std::string("compile the kernel ") + kernel.name;

  auto code = typed<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  code.codeSize = kernel.spirv_bytes;
  code.pCode = reinterpret_cast<const uint32_t*>(kernel.spirv);
  Owned<VkShaderModule> shader(device_, device_.api.vkDestroyShaderModule);
  shader.create(device_.api.vkCreateShaderModule, code, action.c_str());

  // In the order of the constant ids in adapters/glsl.h.
  const std::array<uint32_t, 2> constants = {adapter.info.wave_size, adapter.info.software};
  const std::array<VkSpecializationMapEntry, 2> entries = {{{0, 0, 4}, {1, 4, 4}}};
  const VkSpecializationInfo specialization{2, entries.data(), sizeof(constants), constants.data()};

  auto pinned = typed<VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT>(
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT);
  pinned.requiredSubgroupSize = adapter.info.wave_size;

  auto create = typed<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  create.layout = layout_;
  create.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  create.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
  create.stage.module = shader;
  create.stage.pName = "main";
  create.stage.pSpecializationInfo = &specialization;
  if (adapter.can_pin_wave_size) create.stage.pNext = &pinned;
  if (adapter.has_size_control) {
    create.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  }
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(device_.api.vkCreateComputePipelines(device_.handle, VK_NULL_HANDLE, 1, &create, nullptr,
                                             &pipeline),
        action.c_str());
  pipelines_.emplace(&kernel, pipeline);
}

uint32_t Encoder::encode(VkCommandBuffer target, std::span<const Command> commands,
                         VkQueryPool queries, uint32_t next_query) const {
  const Instance& api = device_.api;
  const Overloaded encode_one{
      [&](const CopyCommand& copy) {
        const BufferPlace from = place_of(copy.from);
        const BufferPlace to = place_of(copy.to);
        const VkBufferCopy range{from.offset, to.offset, copy.from.size};
        api.vkCmdCopyBuffer(target, from.buffer, to.buffer, 1, &range);
      },
      [&](const ClearCommand& clear) {
        const BufferPlace start = place_of(clear.region);
        api.vkCmdFillBuffer(target, start.buffer, start.offset, clear.region.size, 0);
      },
      [&](const LaunchCommand& launch) { encode_launch(target, launch); },
      [&](const HostCommand&) { throw_error(ErrorKind::Device, "Vulkan cannot run a CPU step"); },
      [&](const TimestampCommand&) {
        if (queries == VK_NULL_HANDLE) return;
        api.vkCmdWriteTimestamp(target, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries,
                                next_query++);
      }};
  const Command* previous = nullptr;
  bool is_copy_running = false;
  for (const Command& command : commands) {
    is_copy_running = is_copy_running && may_run_beside_copy(command);
    if (!std::holds_alternative<TimestampCommand>(command)) {
      if (!is_copy_running && previous != nullptr) {
        encode_barrier(target, kByDevice, uses_of(command));
      } else if (is_copy_running && !is_beside_launches(*previous)) {
        encode_barrier(target, kByKernel | kAsGrid, uses_of(command));
      }
      previous = &command;
    }
    std::visit(encode_one, command);
    is_copy_running = is_copy_running || is_beside_launches(command);
  }
  encode_barrier(target, kByDevice, kAnyUse);
  return next_query;
}

void Encoder::encode_full_barrier(VkCommandBuffer target) const {
  auto barrier = typed<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
  barrier.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  device_.api.vkCmdPipelineBarrier(target, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &barrier, 0, nullptr,
                                   0, nullptr);
}

void Encoder::encode_launch(VkCommandBuffer target, const LaunchCommand& launch) const {
  const Instance& api = device_.api;
  api.vkCmdBindPipeline(target, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines_.at(launch.kernel));
  api.vkCmdPushConstants(target, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, kHeaderBytes,
                         &launch.header);
  api.vkCmdPushConstants(target, layout_, VK_SHADER_STAGE_COMPUTE_BIT, kHeaderBytes, kMaxArgsBytes,
                         launch.args.data());
  if (launch.indirect_grid.memory != nullptr) {
    const BufferPlace grid = place_of(launch.indirect_grid);
    api.vkCmdDispatchIndirect(target, grid.buffer, grid.offset);
  } else {
    api.vkCmdDispatch(target, kernels::folded_width(launch.max_groups),
                      kernels::folded_height(launch.max_groups), 1);
  }
}

// Makes the `earlier` writes visible to `next`. A wider barrier takes a GPU longer.
void Encoder::encode_barrier(VkCommandBuffer target, MemoryUse earlier, MemoryUse next) const {
  auto barrier = typed<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  barrier.srcAccessMask = earlier.accesses & kWrites;
  barrier.dstAccessMask = next.accesses;
  device_.api.vkCmdPipelineBarrier(target, earlier.stages, next.stages, 0, 1, &barrier, 0, nullptr,
                                   0, nullptr);
}

}  // namespace lockstep::runtime::vulkan
