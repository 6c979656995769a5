// Global memory traffic of the GPU's sort and top-k, counted in the simulator. It needs no GPU.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <random>
#include <string>

#include "algorithms/sort/gpu_probe.h"
#include "lockstep/lockstep.h"
#include "seed.h"
#include "simulator/simulator.h"

namespace {

using lockstep::Device;
using lockstep::sorting::GpuSortMethod;
namespace runtime = lockstep::runtime;
namespace simulator = lockstep::simulator;

Device open_simulator() {
  const runtime::Driver only{"simulator",
                             [] { return std::vector{simulator::make_candidate({})}; }};
  return runtime::Access::device(std::make_shared<runtime::DeviceChooser>(
      only.name, lockstep::DeviceOptions{}, std::vector{only}));
}

template <class Key>
std::vector<Key> uniform_keys(std::size_t count) {
  auto random = lockstep::bench::seeded();
  std::vector<Key> keys(count);
  for (Key& key : keys) key = static_cast<Key>(random());
  return keys;
}

// `work` returns whether its result is right. A `target` of zero means that there is none.
bool report(const char* name, std::size_t keys, double target,
            const std::function<bool(const Device&)>& work) {
  const Device device = open_simulator();
  simulator::traffic() = {.count_sectors = true};
  const bool right = work(device);
  const simulator::Traffic traffic = simulator::traffic();
  const auto bytes = static_cast<double>(traffic.bytes_read + traffic.bytes_written);
  const double per_key = bytes / static_cast<double>(keys);
  const bool met = target == 0 || per_key < target;
  fmt::print("| {} | {:.1f} | {} | {:.2f} | {} | {} |{}{}\n", name, per_key,
             target == 0 ? "" : fmt::format("{}", target),
             32 * static_cast<double>(traffic.sectors) / bytes, device.stats().dispatches,
             device.stats().submits, right ? "" : " WRONG", met ? "" : " MISSED");
  return right && met;
}

template <class Key>
bool report_sort(const char* name, std::size_t count, double target, GpuSortMethod method) {
  return report(name, count, target, [&](const Device& device) {
    std::vector<Key> keys = uniform_keys<Key>(count);
    std::vector<Key> expected = keys;
    std::ranges::sort(expected);
    lockstep::testing::sort_by_method(device, method, keys);
    return keys == expected;
  });
}

bool report_top_k(std::size_t count) {
  return report("top 1,000 of u32", count, 0, [&](const Device& device) {
    std::vector<std::uint32_t> keys = uniform_keys<std::uint32_t>(count);
    const auto top = lockstep::top_k(device, std::span(keys), 1000);
    std::ranges::sort(keys, std::greater());
    return std::equal(top.keys.begin(), top.keys.end(), keys.begin());
  });
}

}  // namespace

// Usage: gpu_traffic_bench [u32 | u64 | lsd | top_k] [--seed N]
int main(int argc, char** argv) {
  constexpr std::size_t kKeys = std::size_t{16} << 20;
  try {
    const std::vector<std::string> words = lockstep::bench::take_seed(argc, argv);
    const auto wanted = [&](std::string_view name) { return words.empty() || name == words[0]; };
    if (!wanted("u32") && !wanted("u64") && !wanted("lsd") && !wanted("top_k")) {
      throw std::runtime_error("choose u32, u64, lsd or top_k");
    }
    fmt::print(
        "| 16M uniform keys | Bytes a key | Onesweep's | Sector bytes a byte | Dispatches | "
        "Submits |\n|---|---|---|---|---|---|\n");
    bool good = true;
    if (wanted("u32")) good &= report_sort<std::uint32_t>("u32", kKeys, 36, GpuSortMethod::Hybrid);
    if (wanted("u64")) good &= report_sort<std::uint64_t>("u64", kKeys, 136, GpuSortMethod::Hybrid);
    if (wanted("lsd"))
      good &= report_sort<std::uint32_t>("u32, plain LSD", kKeys, 0, GpuSortMethod::Lsd);
    if (wanted("top_k")) good &= report_top_k(kKeys);
    return good ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpu_traffic_bench: {}\n", error.what());
    return 2;
  }
}
