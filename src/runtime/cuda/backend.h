#pragma once

#include <vector>

#include "runtime/backend.h"

namespace lockstep::runtime {

std::vector<Candidate> list_cuda_devices();

}  // namespace lockstep::runtime
