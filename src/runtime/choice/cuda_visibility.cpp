#include "runtime/choice/cuda_visibility.h"

#include <cstdlib>

#include "lockstep/error.h"
#include "runtime/shared_library.h"

namespace lockstep::runtime {
namespace {

bool cuda_lists(const SharedLibrary& driver, const GpuUuid& card) {
  // Declared here, because a build without the toolkit has no cuda.h. Each returns 0 on success.
  int (*initialize)(unsigned flags) = nullptr;
  int (*count_devices)(int* count) = nullptr;
  int (*get_device)(int* device, int ordinal) = nullptr;
  int (*get_uuid)(GpuUuid * uuid, int device) = nullptr;
  driver.find("cuInit", initialize);
  driver.find("cuDeviceGetCount", count_devices);
  driver.find("cuDeviceGet", get_device);
  driver.find("cuDeviceGetUuid", get_uuid);

  int count = 0;
  if (initialize(0) != 0 || count_devices(&count) != 0) return false;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    GpuUuid uuid{};
    if (get_device(&device, ordinal) == 0 && get_uuid(&uuid, device) == 0 && uuid == card)
      return true;
  }
  return false;
}

}  // namespace

bool is_hidden_from_cuda(const GpuUuid& card, const char* driver_library) {
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) return false;
  try {
    return !cuda_lists(SharedLibrary({driver_library}, "install NVIDIA's driver"), card);
  } catch (const Error&) {
    return true;
  }
}

}  // namespace lockstep::runtime
