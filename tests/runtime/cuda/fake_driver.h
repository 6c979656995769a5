// A stand-in for the CUDA driver that runs kernels in the simulator, and holds its caller to the
// rules in the driver API's documentation. It tests the host code, and proves nothing of a GPU.
#pragma once

#include <memory>
#include <string>

#include "runtime/cuda/api.h"

namespace lockstep::testing {

struct FakeCudaState {
  int live_objects = 0;  // Contexts, streams, events, modules and allocations.
  int context_depth = 0;
  std::size_t queued_work = 0;
  CUstream busy_stream = nullptr;  // Of the latest work.
  std::size_t largest_pinned_bytes = 0;
  int device_count = 1;
  int compute_major = 9;
  std::string failing_call;
};

FakeCudaState& fake_cuda_state();

std::shared_ptr<const runtime::cuda::Api> fake_cuda_api();

}  // namespace lockstep::testing
