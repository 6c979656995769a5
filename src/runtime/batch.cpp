#include "lockstep/batch.h"

#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep {

Batch::Batch(const Device& device)
    : recorder_(std::make_unique<runtime::Recorder>(runtime::Access::chooser(device).resident())) {}

Batch::Batch(Batch&&) noexcept = default;
Batch& Batch::operator=(Batch&&) noexcept = default;
Batch::~Batch() = default;

void Batch::run() { runtime::Access::recorder(*this).run(); }

namespace runtime {

Recorder& Access::recorder(Batch& batch) {
  if (!batch.recorder_) throw_error(ErrorKind::InvalidArgument, "the batch was moved from");
  return *batch.recorder_;
}

const BufferStorage& Access::storage(const detail::RawBuffer& buffer) {
  if (!buffer.storage_) throw_error(ErrorKind::InvalidArgument, "the buffer was moved from");
  return *buffer.storage_;
}

Region Access::use(Recorder& recorder, const detail::RawBuffer& buffer, const char* role,
                   std::size_t min_size) {
  const std::shared_ptr<BufferStorage>& storage = buffer.storage_;
  if (!storage) throw_error(ErrorKind::InvalidArgument, "the buffer of {} was moved from", role);
  if (storage->context.get() != &recorder.context()) {
    throw_error(ErrorKind::InvalidArgument,
                "the buffer of {} was made on another Device than the batch", role);
  }
  if (buffer.size() < min_size) {
    throw_error(ErrorKind::InvalidArgument, "the buffer of {} holds {} elements, but needs {}",
                role, buffer.size(), min_size);
  }
  const Region region{storage->memory.get(), 0, buffer.size() * storage->element_bytes};
  check_apart(region, recorder.borrowed_scratch(), "the scratch and the other buffers");
  recorder.keep_alive(storage);
  return region;
}

DeviceCount Access::count(Recorder& recorder, const Count& count, std::size_t capacity) {
  const std::size_t bound = count.exact_.value_or(capacity);
  if (bound > capacity) {
    throw_error(ErrorKind::InvalidArgument, "the count is {}, but the input holds {} elements",
                bound, capacity);
  }
  check_count_limit(bound);
  if (count.on_device_ == nullptr) return known_count(bound);
  return count_at(use(recorder, *count.on_device_, "the count", 1), bound);
}

void check_count_limit(std::size_t count) {
  if (count > kMaxCount) {
    throw_error(ErrorKind::Capacity, "{} elements are more than the {} that one operation takes",
                count, kMaxCount);
  }
}

void check_apart(u64 first, std::size_t first_bytes, u64 second, std::size_t second_bytes,
                 const char* roles) {
  if (std::max(first, second) < std::min(first + first_bytes, second + second_bytes)) {
    throw_error(ErrorKind::InvalidArgument, "{} must not overlap", roles);
  }
}

}  // namespace runtime
}  // namespace lockstep
