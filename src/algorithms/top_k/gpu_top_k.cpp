#include "algorithms/top_k/gpu_top_k.h"

#include "runtime/errors.h"

namespace lockstep::ranking {

void record_top_k(runtime::Recorder& recorder, const GpuTopK& /*job*/) {
  throw_error(ErrorKind::Device, "top_k: this build has no kernels for {}; use the device 'cpu'",
              recorder.context().info().name);
}

}  // namespace lockstep::ranking
