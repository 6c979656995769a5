#pragma once

#include <memory>
#include <utility>

#include "runtime/cuda/api.h"

namespace lockstep::runtime::cuda {

// The device's primary context, which CUDA's runtime API shares, so callers' pointers are valid.
class PrimaryContext {
 public:
  PrimaryContext(std::shared_ptr<const Api> functions, CUdevice device)
      : api(std::move(functions)), device_(device) {
    api->check(api->cuDevicePrimaryCtxRetain(&handle, device), "open the device");
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() { api->cuDevicePrimaryCtxRelease(device_); }

  const std::shared_ptr<const Api> api;
  CUcontext handle = nullptr;

 private:
  CUdevice device_;
};

// Makes the context current on this thread, then restores the caller's. It never throws, since
// destructors use it; if it fails, so does the next call.
class Current {
 public:
  explicit Current(const PrimaryContext& context)
      : api_(*context.api), pushed_(api_.cuCtxPushCurrent(context.handle) == CUDA_SUCCESS) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    CUcontext popped = nullptr;
    if (pushed_) api_.cuCtxPopCurrent(&popped);
  }

 private:
  const Api& api_;
  bool pushed_;
};

}  // namespace lockstep::runtime::cuda
