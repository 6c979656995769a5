// Scan, reduce and select on the CPU, beside the standard library's serial and parallel forms.
#include <fmt/format.h>

#include <execution>
#include <numeric>
#include <random>

#include "lockstep/lockstep.h"
#include "seed.h"
#include "side_by_side.h"

namespace {

using lockstep::bench::median_seconds;

constexpr std::size_t kItems = std::size_t{16} << 20;

// Each function leaves its result in `results`.
bool compare(const char* work, std::vector<std::uint32_t>& results,
             const std::vector<std::function<void()>>& ours_serial_parallel) {
  std::vector<lockstep::bench::Contender> contenders;
  std::vector<std::vector<std::uint32_t>> answers;
  for (const auto& run : ours_serial_parallel) {
    std::ranges::fill(results, 0);
    run();
    answers.push_back(results);
    contenders.push_back({run});
  }
  const bool agree = answers[0] == answers[1] && answers[0] == answers[2];
  const std::vector<double> seconds = median_seconds(contenders, 11);
  fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} | {:.1f}x{} |\n", work, 1e3 * seconds[0],
             1e3 * seconds[1], 1e3 * seconds[2], std::min(seconds[1], seconds[2]) / seconds[0],
             agree ? "" : ", RESULTS DIFFER");
  return agree;
}

bool run_all() {
  const auto cpu = lockstep::Device::open("cpu");
  auto random = lockstep::bench::seeded();
  std::vector<std::uint32_t> items(kItems);
  std::vector<std::uint8_t> flags(kItems);
  for (std::size_t i = 0; i < kItems; ++i) {
    items[i] = static_cast<std::uint32_t>(random());
    flags[i] = items[i] & 1;
  }
  std::vector<std::uint32_t> results(kItems);
  const auto first = items.begin();
  const auto last = items.end();
  const auto is_odd = [](std::uint32_t item) { return (item & 1) != 0; };
  const auto parallel = std::execution::par_unseq;

  fmt::print(
      "| 16M u32, {} threads | Lockstep, ms | std, ms | std par_unseq, ms | Ratio |\n"
      "|---|---|---|---|---|\n",
      cpu.threads());
  bool agree = compare("Inclusive scan", results,
                       {[&] { lockstep::inclusive_scan(cpu, items, std::span(results)); },
                        [&] { std::inclusive_scan(first, last, results.begin()); },
                        [&] { std::inclusive_scan(parallel, first, last, results.begin()); }});
  agree &= compare("Sum", results,
                   {[&] { results[0] = lockstep::reduce(cpu, std::span(items)); },
                    [&] { results[0] = std::reduce(first, last); },
                    [&] { results[0] = std::reduce(parallel, first, last); }});
  agree &= compare("Select half", results,
                   {[&] { lockstep::select(cpu, items, flags, std::span(results)); },
                    [&] { std::copy_if(first, last, results.begin(), is_odd); },
                    [&] { std::copy_if(parallel, first, last, results.begin(), is_odd); }});
  return agree;
}

}  // namespace

int main(int argc, char** argv) try {
  lockstep::bench::take_seed(argc, argv);
  return run_all() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "scan_bench: %s\n", error.what());
  return 2;
}
