#include "support/test_device.h"

#include <dlfcn.h>

#include <cstdio>

#include "runtime/access.h"

namespace lockstep::testing {
namespace {

constexpr int kSkipExitCode = 77;

std::string device_spec() {
  const char* spec = std::getenv("LOCKSTEP_TEST_DEVICE");
  return spec != nullptr ? spec : "cpu";
}

u32 wanted_wave_size() {
  return static_cast<u32>(std::stoul(device_spec().substr(device_spec().find(':') + 1)));
}

// The driver and the loader read these when they start.
void configure_lavapipe() {
  setenv("LP_NATIVE_VECTOR_WIDTH", std::to_string(32 * wanted_wave_size()).c_str(), 1);
  // A cache for each width, since Mesa would hand one width's machine code to another.
  const std::string cache = LOCKSTEP_SHADER_CACHE "-" + std::to_string(wanted_wave_size());
  setenv("MESA_SHADER_CACHE_DIR", cache.c_str(), 1);
  setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
  setenv("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT", 1);
}

// The first device of a driver that is, or is not, software.
std::optional<runtime::Candidate> find_candidate(std::string_view driver_name, bool software) {
  for (const runtime::Driver& driver : runtime::system_drivers()) {
    if (driver.name != driver_name) continue;
    try {
      for (const runtime::Candidate& candidate : driver.list()) {
        if (candidate.info.software == software) return candidate;
      }
    } catch (const Error& error) {
      std::printf("%s\n", error.what());
    }
  }
  return std::nullopt;
}

Device open_candidate(const runtime::Candidate& candidate, const DeviceOptions& options) {
  const runtime::Driver only{"test", [candidate] { return std::vector{candidate}; }};
  return runtime::Access::device(
      std::make_shared<runtime::DeviceChooser>("test", options, std::vector{only}));
}

[[noreturn]] void give_up(const std::string& missing, bool required_in_ci) {
  const bool fails = required_in_ci && std::getenv("CI") != nullptr;
  std::printf("[  %s ] %s\n", fails ? "FAILED " : "SKIPPED", missing.c_str());
  std::fflush(stdout);
  std::_Exit(fails ? EXIT_FAILURE : kSkipExitCode);
}

runtime::Candidate find_lavapipe() {
  const bool as_it_comes = device_spec() == "lavapipe";
  if (!as_it_comes) configure_lavapipe();
  const auto lavapipe = find_candidate("vulkan", true);
  if (!lavapipe) give_up("lavapipe is missing; install mesa-vulkan-drivers", true);
  if (as_it_comes) return *lavapipe;
  if (dlopen("libVkLayer_khronos_validation.so", RTLD_NOW | RTLD_NOLOAD) == nullptr) {
    give_up("the validation layer is missing; install vulkan-validationlayers", true);
  }
  // The known-answer check then proves that kernels really run at the size reported.
  if (lavapipe->info.wave_size != wanted_wave_size()) {
    give_up("lavapipe does not run at the wave size of " + device_spec(), true);
  }
  return *lavapipe;
}

}  // namespace

std::uint64_t test_seed() {
  const char* seed = std::getenv("LOCKSTEP_TEST_SEED");
  return seed != nullptr ? std::stoull(seed) : 20261225;
}

bool on_cpu() { return device_spec() == "cpu"; }
bool on_simulator() { return device_spec().starts_with("simulator:"); }
bool on_lavapipe() { return device_spec().starts_with("lavapipe"); }

Device open_simulator(simulator::Settings settings) {
  return open_candidate(simulator::make_candidate(settings), {});
}

Device open_test_device(const DeviceOptions& options) {
  if (on_cpu()) return Device::open("cpu", options);
  if (on_lavapipe()) return open_candidate(find_lavapipe(), options);
  if (on_simulator()) {
    simulator::Settings settings{.wave_size = wanted_wave_size(), .seed = test_seed()};
    // So that small inputs too give a workgroup several tasks.
    if (settings.wave_size == 64) settings.cap_for_idle_grids = 3;
    return open_candidate(simulator::make_candidate(settings), options);
  }
  const auto gpu = find_candidate(device_spec(), false);
  if (!gpu) give_up("this machine has no GPU for " + device_spec(), false);
  return open_candidate(*gpu, options);
}

const Device& test_device() {
  // Never destroyed: drivers and layers may already be gone when statics are.
  static const Device* const device = new Device(open_test_device());
  return *device;
}

}  // namespace lockstep::testing
