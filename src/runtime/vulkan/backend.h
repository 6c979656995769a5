#pragma once

#include <vector>

#include "lockstep/interop.h"
#include "runtime/backend.h"

namespace lockstep::runtime {

std::vector<Candidate> list_vulkan_devices();

Candidate adopt_vulkan_device(const VulkanHandles& handles);

}  // namespace lockstep::runtime
