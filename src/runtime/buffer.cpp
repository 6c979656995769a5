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
// Bounds the pinned memory that a large transfer takes.
constexpr std::size_t kTransferBytes = std::size_t{64} << 20;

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

template <class RecordPiece>
void transfer_in_pieces(const BufferStorage& storage, const char* stage, Region region,
                        RecordPiece record_piece) {
  Recorder recorder(storage.context);
  for (std::size_t done = 0; done < region.size; done += kTransferBytes) {
    recorder.stage(stage);
    record_piece(recorder, region.slice(done, std::min(kTransferBytes, region.size - done)), done);
    recorder.run();
  }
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
  transfer_in_pieces(*storage_, "upload", region,
                     [&](Recorder& recorder, Region piece, std::size_t offset) {
                       recorder.upload({bytes + offset, piece.size}, piece);
                     });
}

void RawBuffer::read_elements(void* to, std::size_t first, std::size_t count) const {
  const Region region = elements(storage_.get(), size_, first, count);
  if (count == 0) return;
  auto* bytes = static_cast<std::byte*>(to);
  if (storage_->context->is_cpu()) {
    std::copy_n(region.host<std::byte>(), region.size, bytes);
    return;
  }
  transfer_in_pieces(*storage_, "download", region,
                     [&](Recorder& recorder, Region piece, std::size_t offset) {
                       recorder.download(piece, {bytes + offset, piece.size});
                     });
}

}  // namespace lockstep::detail
