#include "runtime/vulkan/memory.h"

#include "runtime/errors.h"

namespace lockstep::runtime::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

// Vulkan lists the plainer of two types first, so the first that fits is the one to take.
uint32_t choose_memory_type(const Adapter& adapter, const VkMemoryRequirements& needs,
                            Placement placement) {
  const bool on_host = placement == Placement::Host;
  const VkMemoryPropertyFlags required = on_host ? kMappable : 0;
  const VkMemoryPropertyFlags preferred =
      on_host ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  for (const VkMemoryPropertyFlags wanted : {required | preferred, required}) {
    for (uint32_t index = 0; index < adapter.memory.memoryTypeCount; ++index) {
      const VkMemoryType& type = adapter.memory.memoryTypes[index];
      if (((needs.memoryTypeBits >> index) & 1) != 0 && (type.propertyFlags & wanted) == wanted &&
          needs.size <= adapter.memory.memoryHeaps[type.heapIndex].size) {
        return index;
      }
    }
  }
  throw_error(ErrorKind::OutOfMemory, "the Vulkan device has no heap that holds {} bytes",
              needs.size);
}

}  // namespace

VulkanMemory::VulkanMemory(const LogicalDevice& device, std::size_t bytes, Placement placement)
    : BufferMemory(bytes),
      allocation_(device, device.api.vkFreeMemory),
      buffer_(device, device.api.vkDestroyBuffer) {
  const Instance& api = device.api;
  if (bytes > device.adapter.max_allocation_bytes) {
    throw_error(ErrorKind::OutOfMemory,
                "{} bytes are more than the {} that the Vulkan device allocates at once", bytes,
                device.adapter.max_allocation_bytes);
  }

  auto create = typed<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  create.size = bytes;
  create.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                 VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  buffer_.create(api.vkCreateBuffer, create, "create a buffer");

  VkMemoryRequirements needs;
  api.vkGetBufferMemoryRequirements(device.handle, buffer_, &needs);
  auto flags = typed<VkMemoryAllocateFlagsInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
  flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  auto allocate = typed<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
  allocate.pNext = &flags;
  allocate.allocationSize = needs.size;
  allocate.memoryTypeIndex = choose_memory_type(device.adapter, needs, placement);
  allocation_.create(api.vkAllocateMemory, allocate, "allocate a buffer");
  check(api.vkBindBufferMemory(device.handle, buffer_, allocation_, 0), "bind a buffer");

  void* mapped = nullptr;
  if (placement == Placement::Host) {
    check(api.vkMapMemory(device.handle, allocation_, 0, VK_WHOLE_SIZE, 0, &mapped),
          "map a buffer");
  }
  locate_in(device, {buffer_, 0}, mapped);
}

BorrowedMemory::BorrowedMemory(const LogicalDevice& device, VulkanBuffer memory, std::size_t bytes)
    : BufferMemory(bytes) {
  const auto buffer = static_cast<VkBuffer>(memory.buffer);
  if (buffer == VK_NULL_HANDLE) throw_error(ErrorKind::InvalidArgument, "the VkBuffer is null");
  // Vulkan does not tell a buffer's size, but this bounds it.
  VkMemoryRequirements needs;
  device.api.vkGetBufferMemoryRequirements(device.handle, buffer, &needs);
  if (memory.offset > needs.size || bytes > needs.size - memory.offset) {
    throw_error(ErrorKind::InvalidArgument, "{} bytes from offset {} do not fit in the VkBuffer",
                bytes, memory.offset);
  }
  locate_in(device, {buffer, memory.offset}, nullptr);
  if (address() % kMemoryGranule != 0) {
    throw_error(ErrorKind::InvalidArgument, "wrapped Vulkan memory must be aligned to {} bytes",
                kMemoryGranule);
  }
}

void BufferMemory::locate_in(const LogicalDevice& device, BufferPlace start, void* mapped) {
  auto info = typed<VkBufferDeviceAddressInfo>(VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO);
  info.buffer = start.buffer;
  locate(device.api.vkGetBufferDeviceAddress(device.handle, &info) + start.offset, mapped);
  start_ = start;
}

}  // namespace lockstep::runtime::vulkan
