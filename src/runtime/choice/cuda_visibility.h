// Schedulers and users assign NVIDIA cards with CUDA_VISIBLE_DEVICES, which Vulkan ignores.
#pragma once

#include <array>
#include <cstdint>

namespace lockstep::runtime {

// Vulkan and CUDA give a card the same one.
using GpuUuid = std::array<std::uint8_t, 16>;

// Whether the variable is set and the CUDA driver does not list this card. Only the driver knows
// which card an index means, so without a working one every card counts as hidden.
bool is_hidden_from_cuda(const GpuUuid& card, const char* driver_library = "libcuda.so.1");

}  // namespace lockstep::runtime
