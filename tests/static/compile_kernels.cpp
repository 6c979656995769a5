// Builds a pipeline for each SPIR-V file on the first Vulkan device, as the back end does, and runs
// nothing. Each file's name goes to standard error ahead of whatever the driver prints for it.
#include <fmt/core.h>

#include <fstream>
#include <iterator>
#include <list>
#include <string>

#include "runtime/errors.h"
#include "runtime/vulkan/encoder.h"

int main(int argc, char** argv) try {
  namespace runtime = lockstep::runtime;
  const auto instance = std::make_shared<const runtime::vulkan::Instance>();
  uint32_t count = 1;
  VkPhysicalDevice first = VK_NULL_HANDLE;
  if (instance->vkEnumeratePhysicalDevices(instance->handle, &count, &first) < 0 || count == 0) {
    lockstep::throw_error(lockstep::ErrorKind::Device, "the driver has no device");
  }
  const runtime::vulkan::LogicalDevice device(runtime::vulkan::inspect_adapter(instance, first));
  fmt::print(stderr, "device {}\n", device.adapter.info.description);

  runtime::vulkan::Encoder encoder(device);
  std::list<runtime::KernelCode> kernels;  // The encoder knows each by its address.
  for (const char* path : std::span(argv, argc).subspan(1)) {
    std::ifstream file(path, std::ios::binary);
    const std::vector<unsigned char> spirv(std::istreambuf_iterator<char>(file), {});
    if (spirv.empty()) lockstep::throw_error(lockstep::ErrorKind::Io, "cannot read {}", path);
    fmt::print(stderr, "kernel {}\n", path);
    kernels.push_back({path, spirv.data(), spirv.size(), nullptr});
    encoder.compile(kernels.back());
  }
  return 0;
} catch (const lockstep::Error& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
