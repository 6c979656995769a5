// The CUDA driver functions that Lockstep calls, loaded at run time.
#pragma once

#include <cuda.h>

#include <memory>
#include <vector>

#include "runtime/backend.h"
#include "runtime/shared_library.h"

// cuda.h maps several of these names to versioned symbols, and gives each its checked type.
// clang-format off
// An event for all streams came with CUDA 12.5, and a driver need only match the major version.
#if CUDA_VERSION >= 13000
#define LOCKSTEP_CUDA_ALL_STREAMS(X) X(cuCtxRecordEvent)
#else
#define LOCKSTEP_CUDA_ALL_STREAMS(X) X(cuCtxSynchronize)
#endif
#define LOCKSTEP_CUDA_FUNCTIONS(X)                                                               \
  X(cuInit) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName)            \
  X(cuDeviceGetAttribute) X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain)                        \
  X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent) X(cuCtxPopCurrent)                            \
  X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemHostGetDevicePointer)     \
  X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction)                                   \
  X(cuEventQuery) X(cuEventSynchronize) X(cuStreamWaitEvent) LOCKSTEP_CUDA_ALL_STREAMS(X)        \
  X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize)                                    \
  X(cuMemcpyAsync) X(cuMemsetD32Async) X(cuLaunchKernel)                                         \
  X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventElapsedTime) X(cuDriverGetVersion)
// clang-format on

namespace lockstep::runtime::cuda {

struct Api {
  Api() = default;
  explicit Api(const SharedLibrary& driver);

  // Throws unless `result` is a success.
  void check(CUresult result, const char* action) const;

  // NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name being declared.
#define LOCKSTEP_DECLARE(name) decltype(&::name) name = nullptr;
  LOCKSTEP_CUDA_FUNCTIONS(LOCKSTEP_DECLARE)
#undef LOCKSTEP_DECLARE
};

std::vector<Candidate> list_devices(const std::shared_ptr<const Api>& api);

}  // namespace lockstep::runtime::cuda
