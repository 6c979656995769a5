#pragma once

#include "runtime/access.h"

namespace lockstep::runtime {

// Returns false if the call is the CPU's to do, from the start.
template <class OnGpu>
bool try_on_gpu(DeviceChooser& chooser, const Workload& work, OnGpu& on_gpu) {
  std::shared_ptr<Context> gpu = chooser.gpu_for(work);
  if (!gpu) return false;
  try {
    Recorder recorder(std::move(gpu));
    on_gpu(recorder);
    return true;
  } catch (const Error& error) {
    chooser.fall_back_or_rethrow(error);
    return false;
  }
}

// Runs a call on host memory where it belongs. `on_gpu(Recorder&)` records the uploads, steps and
// downloads, and runs them; `on_cpu(Context&)` is called among the device's threads. A GPU leaves
// host memory alone unless it succeeds, so `auto` can start again on the CPU.
template <class OnCpu, class OnGpu>
void run_host_call(const Device& device, const char* stage, const Workload& work, OnCpu&& on_cpu,
                   OnGpu&& on_gpu) {
  DeviceChooser& chooser = Access::chooser(device);
  if (try_on_gpu(chooser, work, on_gpu)) return;
  chooser.counters().latest_on_gpu = false;
  const StageTimer timer(chooser.counters(), stage);
  chooser.threads().run([&] { on_cpu(*chooser.cpu()); });
}

// Likewise, for a `call(Recorder&)` that records its steps on either kind of device.
template <class Call>
void run_recorded_call(const Device& device, const Workload& work, Call&& call) {
  DeviceChooser& chooser = Access::chooser(device);
  if (try_on_gpu(chooser, work, call)) return;
  Recorder recorder(chooser.cpu());
  call(recorder);
}

}  // namespace lockstep::runtime
