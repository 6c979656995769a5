// Counts this program's uses of the heap, to show that a repeated small call on a GPU makes none.
#include <cstdlib>
#include <new>

#include "support/test_device.h"

namespace {

thread_local std::size_t heap_allocations = 0;

}  // namespace

// Not inlined, or GCC would take `free` for a mismatch with `new`.
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++heap_allocations;
  return std::malloc(std::max<std::size_t>(bytes, 1));
}
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace lockstep::testing {
namespace {

TEST(RepeatedCall, StaysOffTheHeap) {
  // Once the device is open, kernels are left out, since simulating one allocates.
  static bool runs_kernels = true;
  const auto run_launch = [](const runtime::LaunchCommand& launch) {
    if (!runs_kernels) return;
    simulator::run_dispatch(launch.kernel->name, launch.max_groups, launch.header,
                            launch.args.data(), 32, test_seed());
  };
  runs_kernels = true;
  const Device device = open_simulator({.run_launch = run_launch});
  std::vector<u32> keys(10'000);
  Buffer<u32> on_device(device, keys), top(device, 10), indices(device, 10);
  Batch batch(device);
  runs_kernels = false;

  const auto allocations_of_calls = [&] {
    const std::size_t before = heap_allocations;
    sort(device, std::span(keys));
    inclusive_scan(device, keys, std::span(keys));
    on_device.write(keys);
    top_k(batch, on_device, 10, top, indices);
    batch.run();
    return heap_allocations - before;
  };
  EXPECT_GT(allocations_of_calls(), 0u);
  allocations_of_calls();
  EXPECT_EQ(allocations_of_calls(), 0u);
}

}  // namespace
}  // namespace lockstep::testing
