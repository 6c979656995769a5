// Reaches the GPU sort below the public API, where its method can be chosen.
#pragma once

#include <span>
#include <vector>

#include "algorithms/sort/gpu/sort.h"
#include "runtime/access.h"

namespace lockstep::testing {

// Sorts unsigned keys in one batch, and their values with them if there are any.
template <class Key>
void sort_by_method(const Device& device, sorting::GpuSortMethod method, std::vector<Key>& keys,
                    std::span<u32> values = {}) {
  runtime::Recorder recorder(runtime::Access::chooser(device).resident());
  const sorting::GpuSort job{
      .shape = {.key_bytes = sizeof(Key),
                .value_bytes = values.empty() ? 0 : sizeof(u32),
                .payload = values.empty() ? sorting::Payload::None : sorting::Payload::Values,
                .order = {kernels::kUnsignedKeys, 0, 0, 8 * sizeof(Key)}},
      .keys = recorder.upload(std::as_bytes(std::span(keys))),
      .values = recorder.upload(std::as_bytes(values)),
      .count = runtime::known_count(keys.size()),
      .segments = {}};
  sorting::record_sort(recorder, job, method);
  recorder.download(job.keys, std::as_writable_bytes(std::span(keys)));
  recorder.download(job.values, std::as_writable_bytes(values));
  recorder.run();
}

}  // namespace lockstep::testing
