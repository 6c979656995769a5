#pragma once

#include <cstddef>

namespace lockstep::runtime {

// Vulkan guarantees 128 bytes of push constants, and the launch header takes 16.
inline constexpr std::size_t kMaxArgsBytes = 112;

// One kernel variant, as the build embedded it.
struct KernelCode {
  const char* name;
  const unsigned char* spirv;
  std::size_t spirv_bytes;
  const unsigned char* cuda_image;  // Null in a build without nvcc.
};

// Ties the code to its argument struct, so that a launch with another does not compile.
template <class Args>
struct Kernel : KernelCode {};

}  // namespace lockstep::runtime
