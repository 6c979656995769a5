#include "algorithms/sort/gpu_sort.h"

#include "runtime/errors.h"

namespace lockstep::sorting {

void record_sort(runtime::Recorder& recorder, const GpuSort& /*job*/) {
  throw_error(ErrorKind::Device, "sort: this build has no kernels for {}; use the device 'cpu'",
              recorder.context().info().name);
}

}  // namespace lockstep::sorting
