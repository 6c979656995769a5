// Exports the fake driver as libcuda.so.1 with two devices, for tests that run in another process.
#include "runtime/cuda/fake_driver.h"

namespace {

const lockstep::runtime::cuda::Api& exported_api() {
  static const auto api = [] {
    lockstep::testing::fake_cuda_state().device_count = 2;
    return lockstep::testing::fake_cuda_api();
  }();
  return *api;
}

}  // namespace

// Each symbol is an indirect function, so `dlsym` returns the fake's own function for it.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name being declared.
#define LOCKSTEP_EXPORT(name)                                                   \
  extern "C" decltype(&::name) resolve_##name() { return exported_api().name; } \
  extern "C" [[gnu::ifunc("resolve_" #name), gnu::visibility("default")]] decltype(::name) name;
// NOLINTEND(bugprone-macro-parentheses)
LOCKSTEP_CUDA_FUNCTIONS(LOCKSTEP_EXPORT)
