#pragma once

#include <vector>

#include "generated/test_kernels.h"
#include "runtime/access.h"
#include "tests/kernel/kernels/probe_args.h"

namespace lockstep::testing {

struct Probe {
  std::vector<u32> from = {};
  std::size_t result_words = kernels::kGroupSize;
  u32 groups = 1;
  u32 parameter = 0;
  bool size_grid_on_device = false;
};

// Runs a test kernel over zeroed results, and returns them.
inline std::vector<u32> run_probe(const Device& device,
                                  const runtime::Kernel<kernels::ProbeArgs>& kernel,
                                  const Probe& probe) {
  runtime::Recorder recorder(runtime::Access::chooser(device).resident());
  runtime::DeviceCount groups = runtime::known_count(probe.groups);
  if (probe.size_grid_on_device) {
    const runtime::Region count = recorder.upload(std::as_bytes(std::span(&probe.groups, 1)));
    groups = runtime::count_at(count, probe.groups + 5);
  }
  std::vector<u32> results(probe.result_words);
  const runtime::Region from = recorder.upload(std::as_bytes(std::span(probe.from)));
  const runtime::Region to = recorder.zeroed_scratch(results.size() * sizeof(u32));
  recorder.launch(kernel, recorder.grid_for(groups, 1),
                  {.from = from, .to = to, .parameter = probe.parameter});
  recorder.download(to, std::as_writable_bytes(std::span(results)));
  recorder.run();
  return results;
}

}  // namespace lockstep::testing
