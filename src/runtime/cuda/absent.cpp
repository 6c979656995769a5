// Takes the place of the CUDA back end in a build without nvcc.
#include "runtime/cuda/backend.h"
#include "runtime/errors.h"

namespace lockstep::runtime {

std::vector<Candidate> list_cuda_devices() {
  throw_error(ErrorKind::Device, "this build has no CUDA kernels; build again with nvcc on PATH");
}

}  // namespace lockstep::runtime
