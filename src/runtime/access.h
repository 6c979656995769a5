// How the library's own code gets inside the public handles.
#pragma once

#include <memory>

#include "lockstep/batch.h"
#include "runtime/choice/device_chooser.h"
#include "runtime/recorder.h"

namespace lockstep::runtime {

struct BufferStorage {
  std::shared_ptr<Context> context;
  std::shared_ptr<Memory> memory;
  std::size_t element_bytes;
};

struct Access {
  static Device device(std::shared_ptr<DeviceChooser> chooser) {
    return Device(std::move(chooser));
  }
  static DeviceChooser& chooser(const Device& device) { return *device.chooser_; }
  static Recorder& recorder(Batch& batch);
  static const BufferStorage& storage(const detail::RawBuffer& buffer);

  // The buffer's memory, kept alive until the batch ends. It throws unless the buffer lies on the
  // batch's device and holds `min_size` elements; `role` names it in that error.
  static Region use(Recorder& recorder, const detail::RawBuffer& buffer, const char* role,
                    std::size_t min_size = 0);

  // `count` for an input of `capacity` elements, checked as far as the host can.
  static DeviceCount count(Recorder& recorder, const Count& count, std::size_t capacity);
};

// Throws if `count` is above `kMaxCount`.
void check_count_limit(std::size_t count);

// Throws if the two share a byte.
void check_apart(u64 first, std::size_t first_bytes, u64 second, std::size_t second_bytes,
                 const char* roles);

inline void check_apart(Region first, Region second, const char* roles) {
  check_apart(first.address(), first.size, second.address(), second.size, roles);
}

// Workgroups read a count at different times, so their own operation must not write it.
inline void check_count_apart(DeviceCount count, Region output) {
  check_apart(count.source.address, sizeof(u32), output.address(), output.size,
              "the count and the output");
}

}  // namespace lockstep::runtime
