// Usage: sort_bench [WORD]...
// The CPU sorts and top-k beside their peers, on two threads. Words pick the rows that hold them.
#include <fmt/format.h>
#include <oneapi/tbb/task_arena.h>

#include <exception>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>

#include "lockstep/lockstep.h"
#include "seed.h"
#include "sort_peers.h"

namespace lockstep::bench {
namespace {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using Work = std::function<void()>;

constexpr std::size_t kKeys = std::size_t{1} << 24;
constexpr unsigned kThreads = 2;
constexpr double kNoTarget = 0;

struct Peer {
  const char* name;
  Work run;
};

class Row {
 public:
  Row(std::string name, double target) : name_(std::move(name)), target_(target) {}

  const Device& device() const { return device_; }

  // Prints our rate and the best peer's, having checked that they all leave the same `result`.
  template <class Result>
  void race(std::size_t keys, int rounds, const Work& reset, const Result& result, const Work& ours,
            const std::vector<Peer>& peers) {
    reset();
    ours();
    const Result expected = result;  // NOLINT(performance-unnecessary-copy-initialization)
    std::vector<Contender> contenders = {{ours, reset}};
    for (const Peer& peer : peers) {
      contenders.push_back({[&] { peer_threads_.execute(peer.run); }, reset});
      reset();
      contenders.back().run();
      if (result != expected) throw std::runtime_error(name_ + ": differs from " + peer.name);
    }

    const std::vector<double> seconds = median_seconds(contenders, rounds);
    const auto best = std::min_element(seconds.begin() + 1, seconds.end());
    const double millions = static_cast<double>(keys) / 1e6;
    const double ratio = *best / seconds[0];
    fmt::print("| {} | {:.0f} | {} | {:.0f} | {:.2f} | {} |\n", name_, millions / seconds[0],
               peers[best - seconds.begin() - 1].name, millions / *best, ratio,
               target_ == kNoTarget
                   ? "none"
                   : fmt::format("{}, {}", target_, ratio >= target_ ? "met" : "missed"));
    std::fflush(stdout);
  }

 private:
  std::string name_;
  double target_;
  Device device_ = Device::open("cpu", {.threads = kThreads});
  tbb::task_arena peer_threads_{kThreads};
};

template <class Key, Input kInput>
void sort_large(Row& row) {
  use_fastest_vqsort<Key>();
  const std::vector<Key> original = make_keys<Key>(kInput, kKeys);
  std::vector<Key> keys;
  row.race(
      kKeys, kInput == Input::Equal ? 41 : 9, [&] { keys = original; }, keys,
      [&] { sort(row.device(), std::span(keys)); },
      {{"vqsort, 1 thread", [&] { vqsort(std::span(keys)); }},
       {"vqsort, 2 threads", [&] { vqsort_on_two_threads(std::span(keys)); }}});
}

// One call for each of many different arrays, so that no branch predictor learns them.
template <class Key, std::size_t kSize>
void sort_small(Row& row) {
  use_fastest_vqsort<Key>();
  const std::vector<Key> original = make_keys<Key>(Input::Uniform, 1'000'000);
  std::vector<Key> keys;
  const auto each_array = [&](auto sort_one) {
    for (std::size_t first = 0; first < keys.size(); first += kSize) {
      sort_one(std::span(keys).subspan(first, kSize));
    }
  };
  row.race(
      original.size(), 21, [&] { keys = original; }, keys,
      [&] { each_array([&](std::span<Key> array) { sort(row.device(), array); }); },
      {{"vqsort, 1 thread", [&] { each_array(vqsort<Key>); }}});
}

void sort_stable_pairs(Row& row) {
  use_fastest_vqsort<u64>();
  const std::vector<u32> original = make_keys<u32>(Input::Uniform, kKeys);
  std::vector<u32> keys;
  std::vector<u32> values(kKeys);
  PackedPairSort packed_sort(kKeys);
  const auto reset = [&] {
    keys = original;
    std::iota(values.begin(), values.end(), 0);
  };
  row.race(kKeys, 15, reset, values,
           [&] { sort_pairs(row.device(), std::span(keys), std::span(values)); },
           {{"pack, vqsort, gather", [&] { packed_sort(keys, values); }}});
}

template <Input kInput>
void top_thousand(Row& row) {
  constexpr std::size_t kTop = 1000;
  const std::vector<float> original = make_keys<float>(kInput, kKeys);
  std::vector<float> keys;
  std::vector<float> top;
  const auto partial_sort = [&] {
    std::partial_sort(keys.begin(), keys.begin() + kTop, keys.end(), std::greater());
    top.assign(keys.begin(), keys.begin() + kTop);
  };
  row.race(
      kKeys, kInput == Input::Uniform ? 41 : 5, [&] { keys = original; }, top,
      [&] { top = top_k(row.device(), std::span(keys), kTop).keys; },
      {{"std::partial_sort", partial_sort}});
}

// No top-k can be faster than finding the one largest key, which only reads them.
void top_thousand_beside_reading(Row& row) {
  const std::vector<u32> original = make_keys<u32>(Input::Uniform, kKeys);
  std::vector<u32> keys;
  u32 largest = 0;
  row.race(
      kKeys, 41, [&] { keys = original; }, largest,
      [&] { largest = top_k(row.device(), std::span(keys), 1000).keys[0]; },
      {{"only reading them",
        [&] { largest = reduce(row.device(), std::span(keys), Combine::Max); }}});
}

struct Plan {
  const char* name;
  double target;
  void (*run)(Row&);
};

constexpr Plan kPlans[] = {
    {"Uniform u32", 1.8, sort_large<u32, Input::Uniform>},
    {"Uniform f32", 1.2, sort_large<float, Input::Uniform>},
    {"Uniform u64", 1.2, sort_large<u64, Input::Uniform>},
    {"Sorted u32", 0.9, sort_large<u32, Input::Sorted>},
    {"Reversed u32", 0.9, sort_large<u32, Input::Reversed>},
    {"All equal u32", 0.9, sort_large<u32, Input::Equal>},
    {"16 distinct u32", 0.9, sort_large<u32, Input::Sixteen>},
    {"Below 65,536 u32", 0.9, sort_large<u32, Input::Below65536>},
    {"Few bits set u32", 1.1, sort_large<u32, Input::FewBits>},
    {"Zipf u32", 0.9, sort_large<u32, Input::Zipf>},
    {"Zipf u32, hashed", 0.9, sort_large<u32, Input::ZipfHashed>},
    {"Normal f32", 0.9, sort_large<float, Input::Normal>},
    {"Stable u32 pairs", 3, sort_stable_pairs},
    {"Top 1,000 of random f32", 3, top_thousand<Input::Uniform>},
    {"Top 1,000 of ascending f32", 3, top_thousand<Input::Sorted>},
    {"Top 1,000 of random u32", kNoTarget, top_thousand_beside_reading},
    {"Arrays of 100 u32", 0.8, sort_small<u32, 100>},
    {"Arrays of 1,000 u32", 0.8, sort_small<u32, 1000>},
    {"Arrays of 10,000 u32", 0.8, sort_small<u32, 10'000>},
    {"Arrays of 100,000 u32", 0.8, sort_small<u32, 100'000>},
    {"Arrays of 100 f32", 0.8, sort_small<float, 100>},
    {"Arrays of 100,000 f32", 0.8, sort_small<float, 100'000>},
    {"Arrays of 100 u64", 0.8, sort_small<u64, 100>},
    {"Arrays of 1,000 u64", 0.8, sort_small<u64, 1000>},
    {"Arrays of 100,000 u64", 0.8, sort_small<u64, 100'000>},
};

void run_rows(const std::vector<std::string>& words) {
  fmt::print(
      "| Work | Mkeys/s | Best peer | Its Mkeys/s | Ratio | Target |\n|---|---|---|---|---|---|\n");
  for (const Plan& plan : kPlans) {
    const auto is_named = [&](std::string_view word) {
      return std::string_view(plan.name).find(word) != std::string_view::npos;
    };
    if (!words.empty() && std::ranges::none_of(words, is_named)) continue;
    Row row(plan.name, plan.target);
    plan.run(row);
  }
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  try {
    lockstep::bench::run_rows(lockstep::bench::take_seed(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sort_bench: %s\n", error.what());
    return 2;
  }
}
