#include "lockstep/interop.h"

#include <span>

#include "runtime/access.h"
#include "runtime/errors.h"
#include "runtime/vulkan/backend.h"

namespace lockstep {
namespace {

using runtime::Access;
using runtime::CallersQueue;
using runtime::Recorder;
using runtime::Region;

// Stands in for the scratch while its size is measured.
class NoMemory final : public runtime::Memory {
 public:
  NoMemory() : Memory(0) { locate(runtime::kMemoryGranule, nullptr); }
};

Batch batch_on_gpu(const Device& device) {
  Batch batch(device);
  if (Access::recorder(batch).on_cpu()) {
    throw_error(ErrorKind::InvalidArgument,
                "only a GPU records operations for its caller; on the CPU, run a Batch");
  }
  return batch;
}

std::span<const runtime::Command> commands_of(Batch& batch, Region scratch,
                                              const Operations& operations) {
  if (!operations) throw_error(ErrorKind::InvalidArgument, "the operations are an empty function");
  Access::recorder(batch).borrow_scratch(scratch);
  operations(batch);
  return Access::recorder(batch).finish_for_caller();
}

void record(const Device& device, CallersQueue queue, const Buffer<std::byte>& scratch,
            const Operations& operations) {
  Batch batch = batch_on_gpu(device);
  Recorder& recorder = Access::recorder(batch);
  const auto commands = commands_of(batch, Access::use(recorder, scratch, "scratch"), operations);
  if (recorder.borrowed_bytes() > scratch.size()) {
    throw_error(ErrorKind::Capacity, "the scratch holds {} bytes, but the operations need {}",
                scratch.size(), recorder.borrowed_bytes());
  }
  recorder.context().record(queue, commands);
}

}  // namespace

Device adopt_vulkan(const VulkanHandles& handles, const DeviceOptions& options) {
  const runtime::Driver only{
      "vulkan", [handles] { return std::vector{runtime::adopt_vulkan_device(handles)}; }};
  return Access::device(
      std::make_shared<runtime::DeviceChooser>(only.name, options, std::vector{only}));
}

BufferLocation locate(const detail::RawBuffer& buffer) {
  const runtime::BufferStorage& storage = Access::storage(buffer);
  const std::string& device = storage.context->info().name;
  const bool is_shareable = storage.context->is_cpu() || device.starts_with("cuda");
  return {device, is_shareable ? reinterpret_cast<void*>(storage.memory->address()) : nullptr};
}

std::size_t scratch_bytes(const Device& device, const Operations& operations) {
  NoMemory nothing;
  Batch batch = batch_on_gpu(device);
  Recorder& recorder = Access::recorder(batch);
  recorder.context().compile(commands_of(batch, Region::whole(nothing), operations));
  return recorder.borrowed_bytes();
}

void record_vulkan(const Device& device, void* command_buffer, Buffer<std::byte>& scratch,
                   const Operations& operations) {
  record(device, {CallersQueue::Kind::VulkanCommandBuffer, command_buffer}, scratch, operations);
}

void enqueue_cuda(const Device& device, void* stream, Buffer<std::byte>& scratch,
                  const Operations& operations) {
  record(device, {CallersQueue::Kind::CudaStream, stream}, scratch, operations);
}

void check_recorded(const Buffer<std::byte>& scratch) {
  u32 status = 0;
  scratch.read(std::as_writable_bytes(std::span(&status, 1)));
  if (status != 0) runtime::throw_failure(status, "a recorded operation", "the device");
}

std::shared_ptr<const detail::CudaEvent> detail::record_cuda_event(const Device& device,
                                                                   std::optional<void*> stream) {
  const std::shared_ptr<runtime::Context> context = Access::chooser(device).resident();
  // The deleter keeps the back end open.
  return {context->record_cuda_event(stream).release(),
          [context](const CudaEvent* event) { delete event; }};
}

}  // namespace lockstep
