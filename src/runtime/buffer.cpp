#include "lockstep/buffer.h"

#include <algorithm>

#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep::detail {
namespace {

using runtime::BufferStorage;
using runtime::Recorder;
using runtime::Region;

constexpr std::size_t kMaxBufferBytes = std::size_t{1} << 48;

std::shared_ptr<BufferStorage> empty_storage(const Device& device, std::size_t size,
                                             std::size_t element_bytes) {
  if (size > kMaxBufferBytes / element_bytes) {
    throw_error(ErrorKind::OutOfMemory, "cannot allocate a buffer of {} elements", size);
  }
  return std::make_shared<BufferStorage>(
      BufferStorage{runtime::Access::chooser(device).resident(), nullptr, element_bytes});
}

Region elements(const BufferStorage* storage, std::size_t size, std::size_t first,
                std::size_t count) {
  if (first > size || count > size - first) {
    throw_error(ErrorKind::InvalidArgument,
                "{} elements from index {} do not fit in a buffer of {}", count, first, size);
  }
  if (count == 0) return {};
  return {storage->memory.get(), first * storage->element_bytes, count * storage->element_bytes};
}

}  // namespace

RawBuffer::RawBuffer(const Device& device, std::size_t size, std::size_t element_bytes)
    : storage_(empty_storage(device, size, element_bytes)), size_(size) {
  storage_->memory = storage_->context->allocate(size * element_bytes);
}

RawBuffer::RawBuffer(const Device& device, void* memory, std::size_t size,
                     std::size_t element_bytes)
    : size_(size) {
  if (runtime::Access::chooser(device).is_auto()) {
    throw_error(ErrorKind::InvalidArgument,
                "wrapped memory belongs to one device; open it by name instead of 'auto'");
  }
  storage_ = empty_storage(device, size, element_bytes);
  storage_->memory = storage_->context->wrap(memory, size * element_bytes);
}

RawBuffer::RawBuffer(const Device& device, VulkanBuffer memory, std::size_t size,
                     std::size_t element_bytes)
    : storage_(empty_storage(device, size, element_bytes)), size_(size) {
  storage_->memory = storage_->context->wrap_vulkan(memory, size * element_bytes);
}

void RawBuffer::write_elements(const void* from, std::size_t first, std::size_t count) {
  const Region region = elements(storage_.get(), size_, first, count);
  if (count == 0) return;
  const auto* bytes = static_cast<const std::byte*>(from);
  if (storage_->context->is_cpu()) {
    std::copy_n(bytes, region.size, region.host<std::byte>());
    return;
  }
  Recorder recorder(storage_->context);
  recorder.stage("upload");
  recorder.upload({bytes, region.size}, region);
  recorder.run();
}

void RawBuffer::read_elements(void* to, std::size_t first, std::size_t count) const {
  const Region region = elements(storage_.get(), size_, first, count);
  if (count == 0) return;
  auto* bytes = static_cast<std::byte*>(to);
  if (storage_->context->is_cpu()) {
    std::copy_n(region.host<std::byte>(), region.size, bytes);
    return;
  }
  Recorder recorder(storage_->context);
  recorder.stage("download");
  recorder.download(region, {bytes, region.size});
  recorder.run();
}

}  // namespace lockstep::detail
