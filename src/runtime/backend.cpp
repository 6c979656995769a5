#include "runtime/backend.h"

#include <atomic>

#include "runtime/errors.h"

namespace lockstep::runtime {

Memory::Memory(std::size_t size) : size_(size) {
  static std::atomic<u64> made = 0;
  serial_number_ = ++made;
}

void Backend::start_copy(std::size_t /*slot*/, const CopyCommand& copy) {
  const Command command = copy;
  execute({&command, 1}, {});
}

std::unique_ptr<Memory> Backend::wrap_vulkan(VulkanBuffer /*buffer*/, std::size_t /*bytes*/) {
  throw_error(ErrorKind::InvalidArgument, "a VkBuffer needs a device from adopt_vulkan");
}

void Backend::record(CallersQueue queue, std::span<const Command> /*commands*/) {
  throw Error(ErrorKind::InvalidArgument,
              queue.kind == CallersQueue::Kind::CudaStream
                  ? "a CUDA stream needs a CUDA device"
                  : "a VkCommandBuffer needs a device from adopt_vulkan");
}

std::unique_ptr<detail::CudaEvent> Backend::record_cuda_event(std::optional<void*> /*stream*/) {
  throw Error(ErrorKind::InvalidArgument, "a CUDA stream needs a CUDA device");
}

}  // namespace lockstep::runtime
