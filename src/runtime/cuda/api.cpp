#include "runtime/cuda/api.h"

#include "runtime/errors.h"

// Two steps, so that the name is expanded to its versioned symbol first.
#define LOCKSTEP_QUOTE(symbol) #symbol
#define LOCKSTEP_LOAD(name) driver.find(LOCKSTEP_QUOTE(name), name);

namespace lockstep::runtime::cuda {

Api::Api(const SharedLibrary& driver) { LOCKSTEP_CUDA_FUNCTIONS(LOCKSTEP_LOAD) }

void Api::check(CUresult result, const char* action) const {
  if (result == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  cuGetErrorString(result, &reason);
  throw_error(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::OutOfMemory : ErrorKind::Device,
              "CUDA cannot {}: {} (CUresult {})", action, reason != nullptr ? reason : "error",
              static_cast<int>(result));
}

}  // namespace lockstep::runtime::cuda
