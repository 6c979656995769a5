// The views inside a CUDA kernel. Without a GPU this only shows that they compile, and is skipped.
#include <cuda_runtime.h>

#include <cstdio>

#include "lockstep/hash_multimap_view.h"
#include "lockstep/hash_view.h"

namespace {

constexpr unsigned kKeys = 1000;
constexpr unsigned kRepeats = 256;
constexpr int kSkipped = 77;

using Narrow = lockstep::HashMapView<std::uint32_t, std::uint32_t>;
using Wide = lockstep::HashMapView<std::int64_t, std::int64_t>;
using Set = lockstep::HashSetView<std::uint64_t>;
using Multimap = lockstep::HashMultimapView<std::uint32_t, std::uint64_t>;

template <class T>
T* zeroed(std::size_t count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

template <class View>
View probed_view() {
  return {zeroed<typename View::Slot>(View::slots_for(kKeys)), View::slots_for(kKeys)};
}

__global__ void fill(Narrow narrow, Wide wide, Set set, Multimap multimap) {
  const unsigned key = blockIdx.x;
  const auto sum = [](auto held, auto offered) { return held + offered; };
  narrow.insert_or_reduce(key, 1, sum);
  wide.insert_or_reduce(key, -1, sum);
  set.insert(key);
  multimap.insert(key, threadIdx.x);
}

__global__ void count_right_keys(Narrow narrow, Wide wide, Set set, Multimap multimap,
                                 unsigned* right_keys) {
  const unsigned key = blockIdx.x;
  std::uint32_t count = 0;
  std::int64_t negated = 0;
  std::uint64_t sum = 0;
  multimap.for_each_value(key, [&](std::uint64_t value) { sum += value; });
  if (narrow.find(key, count) && count == kRepeats && wide.find(key, negated) &&
      -negated == kRepeats && set.erase(key) && !set.contains(key) &&
      sum == kRepeats * (kRepeats - 1) / 2 && multimap.erase(key) == kRepeats) {
    atomicAdd(right_keys, 1);
  }
}

}  // namespace

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return kSkipped;
  const auto narrow = probed_view<Narrow>();
  const auto wide = probed_view<Wide>();
  const auto set = probed_view<Set>();
  const Multimap multimap(zeroed<std::uint32_t>(10), 10, zeroed<Multimap::Node>(kKeys * kRepeats),
                          kKeys * kRepeats, zeroed<std::uint64_t>(1));
  auto* const counter = zeroed<unsigned>(1);
  fill<<<kKeys, kRepeats>>>(narrow, wide, set, multimap);
  count_right_keys<<<kKeys, 1>>>(narrow, wide, set, multimap, counter);

  unsigned right_keys = 0;
  const cudaError_t status =
      cudaMemcpy(&right_keys, counter, sizeof(right_keys), cudaMemcpyDeviceToHost);
  std::printf("%u of %u keys are right: %s\n", right_keys, kKeys, cudaGetErrorString(status));
  return status == cudaSuccess && right_keys == kKeys ? 0 : 1;
}
