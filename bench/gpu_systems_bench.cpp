// One timing of each system on one device, after that device's own copy bandwidth.
// Usage: gpu_systems_bench DEVICE [--small]
// Except on the bus, inputs are on the device already. A time is the host's, from recording to the
// end of the wait.
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <random>

#include "kernel/dialect.h"
#include "lockstep/lockstep.h"
#include "seed.h"
#include "side_by_side.h"

namespace lockstep::bench {
namespace {

constexpr int kRounds = 11;
// Under Vulkan an idle GPU lowers its clocks, and takes a while to raise them.
constexpr double kWarmUpSeconds = 0.3;

using Steps = std::function<void(Batch&)>;

struct Bench {
  Device device;
  std::size_t count;  // Of keys. The other inputs grow with it.
  bool is_small;

  void run(const Steps& steps) const {
    Batch batch(device);
    steps(batch);
    batch.run();
  }

  void report_call(const std::string& name, double units, const Contender& call) const {
    call.prepare();
    call.run();  // Compiles its kernels.
    for (const double start = runtime::seconds_now();
         !is_small && runtime::seconds_now() < start + kWarmUpSeconds;) {
      call.prepare();
      call.run();
    }
    fmt::print("| {} | {:.4g} |\n", name,
               units / median_seconds({call}, is_small ? 1 : kRounds)[0]);
    std::fflush(stdout);
  }

  void report(
      const std::string& name, double units, const Steps& steps,
      const std::function<void()>& prepare = [] {}) const {
    report_call(name, units, {[&] { run(steps); }, prepare});
  }
};

std::vector<u32> random_words(std::size_t count) {
  auto random = seeded();
  std::vector<u32> words(count);
  for (u32& word : words) word = static_cast<u32>(random());
  return words;
}

// Far larger than a GPU's cache. Bytes read and bytes written both count.
void time_bandwidth(const Bench& bench) {
  const Buffer<u32> from(bench.device, random_words(4 * bench.count));
  Buffer<u32> to(bench.device, from.size());
  const double gigabytes = static_cast<double>(2 * sizeof(u32) * from.size()) * 1e-9;
  bench.report("Copy, GB/s", gigabytes, [&](Batch& batch) { copy(batch, from, to); });
  bench.report("Scan, GB/s", gigabytes, [&](Batch& batch) { inclusive_scan(batch, from, to); });
}

void time_bus(const Bench& bench) {
  std::vector<u32> words = random_words(bench.count);
  Buffer<u32> buffer(bench.device, words.size());
  const double gigabytes = static_cast<double>(std::span(words).size_bytes()) * 1e-9;
  bench.report_call("Host to device, GB/s", gigabytes, {[&] { buffer.write(words); }});
  bench.report_call("Device to host, GB/s", gigabytes, {[&] { buffer.read(std::span(words)); }});
}

void time_keys(const Bench& bench) {
  const Device& device = bench.device;
  const double millions = static_cast<double>(bench.count) * 1e-6;
  const Buffer<u32> keys(device, random_words(bench.count));
  Buffer<u32> results(device, bench.count);
  bench.report(
      "Sort u32, M keys/s", millions, [&](Batch& batch) { sort(batch, results); },
      [&] { bench.run([&](Batch& batch) { copy(batch, keys, results); }); });

  Buffer<u32> values(device, bench.count);
  bench.report(
      "Sort u32 pairs, M keys/s", millions,
      [&](Batch& batch) { sort_pairs(batch, results, values); },
      [&] { bench.run([&](Batch& batch) { copy(batch, keys, results); }); });

  Buffer<u32> indices(device, 1000);
  bench.report("Top 1,000, M keys/s", millions,
               [&](Batch& batch) { top_k(batch, keys, indices.size(), results, indices); });

  HashMap<u32, u32> map(device, bench.count);
  Buffer<u8> found(device, bench.count);
  bench.report(
      "Hash insert, M keys/s", millions, [&](Batch& batch) { map.insert(batch, keys, keys); },
      [&] { map.clear(); });
  bench.report("Hash find, M keys/s", millions,
               [&](Batch& batch) { map.find(batch, keys, results, found); });

  Buffer<u32> right_indices(device, bench.count), left_indices(device, bench.count);
  Buffer<u32> pairs(device, 1);
  std::vector<u32> distinct(bench.count);
  for (u32 i = 0; i < distinct.size(); ++i) distinct[i] = i * 0x9E3779B1;
  const Buffer<u32> side(device, distinct);
  bench.report("Join to distinct keys, M left keys/s", millions, [&](Batch& batch) {
    inner_join(batch, side, side, left_indices, right_indices, pairs);
  });
}

void time_group_bys(const Bench& bench) {
  const std::vector<u32> words = random_words(bench.count);
  const Buffer<u32> values(bench.device, words);
  const double gigabytes = static_cast<double>(2 * sizeof(u32) * bench.count) * 1e-9;
  const Buffer<u32> as_many_bytes(bench.device, random_words(2 * bench.count));
  Buffer<u32> total(bench.device, 1);
  bench.report("Reduce as many bytes as a group-by, GB/s", gigabytes,
               [&](Batch& batch) { reduce(batch, as_many_bytes, total); });
  for (const u32 groups : {4, 1000, 1'000'000}) {
    std::vector<u32> residues = words;
    for (u32& key : residues) key %= groups;
    const Buffer<u32> keys(bench.device, residues);
    HashMap<u32, u32> sums(bench.device, groups, Growth::Fixed);
    bench.report(fmt::format("Group-by into {} keys, GB/s", groups), gigabytes,
                 [&](Batch& batch) { sums.insert_or_reduce(batch, keys, values, Reduction::Sum); });
  }
}

void time_exact_sums(const Bench& bench) {
  auto random = seeded();
  std::normal_distribution<double> normal;
  std::vector<double> numbers(bench.count);
  for (double& number : numbers) number = normal(random);
  std::vector<u32> residues = random_words(bench.count);
  for (u32& key : residues) key %= 100;
  const Buffer<double> values(bench.device, numbers);
  const Buffer<u32> keys(bench.device, residues);
  Buffer<double> total(bench.device, 1);
  const double millions = static_cast<double>(bench.count) * 1e-6;
  bench.report("Exact sum of doubles, M/s", millions,
               [&](Batch& batch) { aggregate(batch, values, total); });
  bench.report_call("Exact sums by 100 keys, M/s", millions,
                    {[&] { group_by(bench.device, {keys}, {{values}}); }});
}

void time_text(const Bench& bench) {
  const std::size_t lines = bench.count / 16;
  std::string list;
  for (const u32 word : random_words(lines)) {
    list += fmt::format("/usr/share/package-{}/doc/{:x}.txt\n", word % 997, word >> 22);
  }
  const double megabytes = static_cast<double>(list.size()) * 1e-6;
  const Buffer<char> text(bench.device, list);
  LineBuffers results(bench.device, list.size(), lines);
  bench.report("Distinct lines, MB/s", megabytes,
               [&](Batch& batch) { LineDedup(bench.device).add(batch, text, results); });
  bench.report("Find in a list, MB/s", megabytes, [&](Batch& batch) {
    PathSearch(bench.device, {.substrings = {"-42/doc"}})
        .search_list(batch, text, ListFormat::Lines, results);
  });
}

void time_quality(const Bench& bench, const FrameFormat& format) {
  std::vector<u8> frame;
  for (const u32 word : random_words(format.frame_bytes())) {
    frame.push_back(static_cast<u8>(frame.size() % format.width / 12 + word % 64));
  }
  const Buffer<u8> reference(bench.device, frame);
  for (u8& sample : frame) sample &= 0xF8;
  const Buffer<u8> distorted(bench.device, frame);
  QualityMeter meter(bench.device, format, {.features = {"adm", "vif", "motion"}});
  bench.report("VMAF's features, M pixels/s", format.width * format.height * 1e-6,
               [&](Batch& batch) { meter.add(batch, reference, distorted); });
}

void time_rollouts(const Bench& bench) {
  constexpr u32 kTurns = 50;
  const char* moved = std::getenv("LOCKSTEP_TEST_EXAMPLES");
  const Scenario scenario = Scenario::load(
      std::filesystem::path(moved != nullptr ? moved : LOCKSTEP_EXAMPLES) / "rollout/duel.json");
  const std::size_t games = bench.count / 2048;
  std::optional<Futures> futures;
  Buffer<u32> winners(bench.device, games);
  Buffer<u32> scores(bench.device, games * scenario.players().size());
  bench.report(
      "Rollouts, M turns/s", static_cast<double>(games * kTurns) * 1e-6,
      [&](Batch& batch) { advance_n_futures(batch, *futures, kTurns, winners, scores); },
      [&] { futures = scenario.start(bench.device, run_seed, 0, games); });
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  using namespace lockstep;
  try {
    const std::vector<std::string> words = bench::take_seed(argc, argv);
    const bool small = words.size() == 2 && words[1] == "--small";
    if (words.size() != 1 && !small)
      throw std::runtime_error("give a device, and --small for a slow one");
    const bench::Bench bench{Device::open(words[0]), std::size_t{1} << (small ? 17 : 24), small};
    fmt::print("| Work | {} |\n|---|---|\n", bench.device.name());
    bench::time_bandwidth(bench);
    bench::time_bus(bench);
    bench::time_keys(bench);
    bench::time_group_bys(bench);
    bench::time_exact_sums(bench);
    bench::time_text(bench);
    bench::time_quality(bench, small ? FrameFormat{320, 180} : FrameFormat{1920, 1080});
    bench::time_rollouts(bench);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpu_systems_bench: {}\n", error.what());
    return 2;
  }
}
