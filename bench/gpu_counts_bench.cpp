// What each operation would cost a GPU, by counts. It needs no GPU. See docs/gpu-counts.md.
// Usage: gpu_counts_bench [TEXT]... [--log-keys N] [--kernels] [--fibers] [--seed N]
// TEXT picks the rows whose name starts with it, or whose variant it names. --kernels splits the
// instructions by kernel, and --fibers counts the kernels' source rather than their machine code.
#include <cstdio>

#include "counted_work.h"
#include "runtime/access.h"
#include "simulator/machine/machine.h"

namespace lockstep::bench {
namespace {

constexpr double kWaveSize = 32;

struct Options {
  std::vector<std::string> wanted;
  std::size_t keys = std::size_t{1} << 24;
  bool by_kernel = false;
  bool fibers = false;
};

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--log-keys") {
      const int bits = ++i < words.size() ? std::atoi(words[i].c_str()) : 0;
      if (bits < 12 || bits > 28) throw std::runtime_error("--log-keys takes 12 to 28");
      options.keys = std::size_t{1} << bits;
    } else if (words[i] == "--kernels") {
      options.by_kernel = true;
    } else if (words[i] == "--fibers") {
      options.fibers = true;
    } else {
      options.wanted.push_back(words[i]);
    }
  }
  if (!options.fibers && !simulator::has_machine_code()) {
    throw std::runtime_error("instructions need nvcc and nvdisasm; --fibers counts the rest");
  }
  return options;
}

Device open_simulator(const Options& options) {
  const simulator::Settings settings{.run_launch =
                                         options.fibers ? nullptr : simulator::run_machine_code};
  const runtime::Driver only{"simulator",
                             [=] { return std::vector{simulator::make_candidate(settings)}; }};
  return runtime::Access::device(
      std::make_shared<runtime::DeviceChooser>(only.name, DeviceOptions{}, std::vector{only}));
}

void print_counts(const std::string& name, const simulator::Traffic& counts, std::size_t items,
                  bool by_kernel) {
  const auto each = [&](u64 count) { return static_cast<double>(count) / double(items); };
  const auto each_in_lanes = [&](u64 count) { return kWaveSize * each(count); };
  u64 instructions = 0;
  for (const auto& [kernel, issued] : counts.instructions) instructions += issued;
  fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.1f} + {:.1f} | {:.2f} ({:.2f}) | {:.3f} ({:.3f}) ",
             name, instructions == 0 ? "" : fmt::format("{:.0f}", each_in_lanes(instructions)),
             each(counts.bytes_read + counts.bytes_written), each(32 * counts.sectors),
             each_in_lanes(counts.shared_accesses), each_in_lanes(counts.bank_conflicts),
             each(counts.shared_atomics.count), each(counts.shared_atomics.collisions),
             each(counts.global_atomics.count), each(counts.global_atomics.collisions));
  fmt::print("| {} | {:.1f} | {:.1f} | {} | {} | {:.2f} |\n", counts.atomics_on_hottest_address,
             each_in_lanes(counts.wave_operations), each(kernels::kGroupSize * counts.barriers),
             counts.dispatches, counts.idle_groups, each(counts.random_accesses));
  for (const auto& [kernel, issued] : counts.instructions) {
    if (by_kernel) fmt::print("| `{}` | {:.1f} |\n", kernel, each_in_lanes(issued));
  }
  std::fflush(stdout);
}

// Returns the number of rows printed, and throws if a result differs from the CPU's.
std::size_t count_variants(const CountedWork& work, const Options& options) {
  std::vector<std::optional<runtime::Variant>> variants(1);
  if (work.operation) {
    const std::vector<runtime::Variant> all = runtime::variants_of(*work.operation);
    variants.assign(all.begin(), all.end());
  }
  std::optional<std::string> expected;
  std::size_t rows = 0;
  for (const auto variant : variants) {
    const std::string name =
        variant ? fmt::format("{}, {}", work.name, runtime::info_of(*variant).name) : work.name;
    const auto in_name = [&](const std::string& text) {
      return name.starts_with(text) || name.ends_with(", " + text);
    };
    if (!options.wanted.empty() && std::ranges::none_of(options.wanted, in_name)) continue;
    if (!expected) expected = work.run(Device::open("cpu", {.threads = 1}));
    const Device device = open_simulator(options);
    const auto context = runtime::Access::chooser(device).resident();
    std::optional<runtime::ScopedVariants> forced;
    if (variant) forced.emplace(context->variants(), std::vector{*variant});
    start_counting();
    if (work.run(device) != expected) throw std::runtime_error(name + " differs from the CPU");
    print_counts(name, simulator::traffic(), work.items, options.by_kernel);
    ++rows;
  }
  return rows;
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  using namespace lockstep::bench;
  try {
    const Options options = parse_options(take_seed(argc, argv));
    fmt::print(
        "| Work | Instructions | Bytes | Sector bytes | Shared + conflicts | Shared atomics "
        "(collisions) | Global atomics (collisions) | Hottest address | Wave operations | Barriers "
        "| Dispatches | Idle workgroups | Random accesses "
        "|\n|---|---|---|---|---|---|---|---|---|---|---|---|---|\n");
    std::size_t rows = 0;
    for (const CountedWork& work : all_counted_work(options.keys)) {
      rows += count_variants(work, options);
    }
    if (rows == 0) throw std::runtime_error("no row has such a name");
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpu_counts_bench: {}\n", error.what());
    return 2;
  }
}
