#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "lockstep/batch.h"

namespace lockstep {

/// The caller's Vulkan 1.2 device. docs/interop.md lists the features that it must have enabled.
struct VulkanHandles {
  void* instance = nullptr;         ///< VkInstance
  void* physical_device = nullptr;  ///< VkPhysicalDevice
  void* device = nullptr;           ///< VkDevice
  void* queue = nullptr;            ///< VkQueue
  std::uint32_t queue_family = 0;   ///< Of `queue`; it must support compute.
  /// Whether subgroupSizeControl and computeFullSubgroups are enabled. Enable them where they
  /// exist.
  bool subgroup_size_control = false;
  /// PFN_vkGetInstanceProcAddr, if the instance did not come from the system's loader.
  void (*get_instance_proc_addr)() = nullptr;
};

/// The handles must outlive the result and all that is made from it. This call, `Batch::run`, and
/// reading or writing a `Buffer` submit to the queue and wait, so no other thread may use it then.
Device adopt_vulkan(const VulkanHandles& handles, const DeviceOptions& options = {});

struct BufferLocation {
  std::string device;       ///< The full name, also under "auto".
  void* pointer = nullptr;  ///< Into host memory or CUDA's, while the buffer lives; null on Vulkan.
};

BufferLocation locate(const detail::RawBuffer& buffer);

/// Adds operations to the batch that it is given, and does not run it.
using Operations = std::function<void(Batch&)>;

/// The scratch that recording these operations takes on a GPU. It runs nothing, but builds their
/// kernels, so that recording them later is quick.
std::size_t scratch_bytes(const Device& device, const Operations& operations);

/// Records the operations into a VkCommandBuffer that is outside a render pass, between two full
/// barriers. It allocates and submits nothing. The device, the buffers and the scratch must live
/// until the commands have run, which they may do any number of times.
void record_vulkan(const Device& device, void* command_buffer, Buffer<std::byte>& scratch,
                   const Operations& operations);

/// Likewise queues them on a cudaStream_t of the primary context, and does not wait.
void enqueue_cuda(const Device& device, void* stream, Buffer<std::byte>& scratch,
                  const Operations& operations);

/// Once the operations have run, throws if one of them failed, as `Batch::run` would have. It reads
/// the first four bytes of their scratch, which are zero after a success.
void check_recorded(const Buffer<std::byte>& scratch);

namespace detail {

/// A point in the work of CUDA streams.
class CudaEvent {
 public:
  virtual ~CudaEvent() = default;
  virtual bool has_passed() const = 0;
  virtual void wait() const = 0;
  /// Makes the stream's later work wait for it. The host does not.
  virtual void hold(void* stream) const = 0;
};

/// After all that is queued on `stream`; with none, on every stream of the device.
std::shared_ptr<const CudaEvent> record_cuda_event(const Device& device,
                                                   std::optional<void*> stream);

}  // namespace detail
}  // namespace lockstep
