#pragma once

#include "runtime/access.h"

namespace lockstep::runtime {

// Runs a call on host memory where it belongs. `on_gpu(Recorder&)` records the uploads, steps and
// downloads, and runs them; `on_cpu(Context&)` is called among the device's threads. A GPU leaves
// host memory alone unless it succeeds, so `auto` can start again on the CPU.
template <class OnCpu, class OnGpu>
void run_host_call(const Device& device, const char* stage, Workload work, OnCpu&& on_cpu,
                   OnGpu&& on_gpu) {
  DeviceChooser& chooser = Access::chooser(device);
  if (std::shared_ptr<Context> gpu = chooser.gpu_for(work)) {
    try {
      Recorder recorder(std::move(gpu));
      on_gpu(recorder);
      return;
    } catch (const Error& error) {
      chooser.fall_back_or_rethrow(error);
    }
  }
  chooser.counters().latest_on_gpu = false;
  const StageTimer timer(chooser.counters(), stage);
  chooser.threads().run([&] { on_cpu(*chooser.cpu()); });
}

}  // namespace lockstep::runtime
