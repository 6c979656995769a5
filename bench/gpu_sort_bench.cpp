// Sort, top-k, scan and select beside CUB, and the four measurements that the sort's design rests
// on. It needs an NVIDIA GPU.
#include <fmt/format.h>

#include <numeric>

#include "algorithms/sort/gpu/sort.h"
#include "gpu_contest.h"
#include "gpu_selection_contests.h"
#include "seed.h"
#include "sort_inputs.h"

namespace lockstep::bench {
namespace {

using sorting::GpuSortMethod;

// One input, and the arrays in which each contender sorts a fresh copy of it.
template <class Key>
class Contest {
 public:
  Contest(Device device, const std::vector<Key>& keys, bool with_values)
      : device_(std::move(device)),
        count_(keys.size()),
        value_count_(with_values ? count_ : 0),
        original_(keys),
        numbers_(counting(value_count_)),
        keys_(count_),
        values_(value_count_),
        spare_keys_(count_),
        spare_values_(value_count_) {}

  Contender plain_lsd(u32 begin_bit = 0) {
    const auto operations = [=, this](Batch& batch) {
      record(batch, GpuSortMethod::Lsd, begin_bit);
    };
    return {in_variant(device_, runtime::Variant::SortBallot, operations), [this] { restore(); }};
  }

  std::vector<Entrant> variants() {
    return variant_entrants(
        device_, runtime::Operation::Sort,
        [this](Batch& batch) { record(batch, GpuSortMethod::Hybrid, 0); }, results(),
        [this] { restore(); });
  }

  Contender cub() {
    restore();
    return {with_scratch([this](void* scratch, std::size_t& bytes) {
              return cub_sort(result_, scratch, bytes);
            }),
            [this] { restore(); }};
  }

  Results results() const {
    return [this] {
      std::vector<std::byte> bytes;
      append_download(bytes, result_.keys, count_ * sizeof(Key));
      append_download(bytes, result_.values, value_count_ * sizeof(u32));
      return bytes;
    };
  }

 private:
  static std::vector<u32> counting(std::size_t count) {
    std::vector<u32> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  void restore() {
    check(cudaMemcpy(keys_.get(), original_.get(), count_ * sizeof(Key), cudaMemcpyDefault));
    check(cudaMemcpy(values_.get(), numbers_.get(), value_count_ * sizeof(u32), cudaMemcpyDefault));
    result_ = {sizeof(Key),         keys_.get(),
               spare_keys_.get(),   value_count_ != 0 ? values_.get() : nullptr,
               spare_values_.get(), static_cast<int>(count_)};
  }

  void record(Batch& batch, GpuSortMethod method, u32 begin_bit) const {
    runtime::Recorder& recorder = runtime::Access::recorder(batch);
    const auto keys = Buffer<Key>::wrap(device_, keys_.get(), count_);
    const auto values = Buffer<u32>::wrap(device_, values_.get(), value_count_);
    const bool pairs = value_count_ != 0;
    sorting::record_sort(
        recorder,
        {.shape = {sizeof(Key),
                   pairs ? sizeof(u32) : 0,
                   pairs ? sorting::Payload::Values : sorting::Payload::None,
                   {kernels::kUnsignedKeys, 0, begin_bit, u32{8 * sizeof(Key)} - begin_bit}},
         .keys = runtime::Access::use(recorder, keys, "keys"),
         .values = runtime::Access::use(recorder, values, "values"),
         .count = runtime::known_count(count_),
         .segments = {}},
        method);
  }

  Device device_;
  std::size_t count_;
  std::size_t value_count_;
  CudaArray<Key> original_;
  CudaArray<u32> numbers_;
  CudaArray<Key> keys_;
  CudaArray<u32> values_;
  CudaArray<Key> spare_keys_;
  CudaArray<u32> spare_values_;
  CubSort result_{};  // Where the latest contender left its keys and values.
};

template <class Key>
bool compare(const Device& device, const char* name, std::size_t count, Input input,
             bool with_values = false) {
  Contest<Key> contest(device, make_keys<Key>(input, count), with_values);
  std::vector<Entrant> ours = contest.variants();
  ours.push_back({"plain LSD", contest.plain_lsd(), contest.results()});
  return run_contest(name, count, ours, {{"CUB", contest.cub(), contest.results()}});
}

// gpu_torch_bench.py has the same names and sizes.
bool compare_with_cub(const Device& device) {
  print_contest_heading();
  bool agree = true;
  for (const std::size_t count :
       {kLargeCount / 256, kLargeCount / 16, kLargeCount, 8 * kLargeCount}) {
    agree &= compare<u32>(device, "Sort u32", count, Input::Uniform);
    agree &= compare<u32>(device, "Sort u32 pairs", count, Input::Uniform, true);
    agree &= compare<u64>(device, "Sort u64", count, Input::Uniform);
    agree &= compare_selections(device, count);
  }
  agree &= compare<u32>(device, "Sort u32, one bit in 8 set", kLargeCount, Input::FewBits);
  agree &= compare<u32>(device, "Sort u32 below 65,536", kLargeCount, Input::Below65536);
  agree &= compare<u32>(device, "Sort u32, 90% one value", kLargeCount, Input::MostlyOneValue);
  agree &= compare<u32>(device, "Sort u32, Zipf", kLargeCount, Input::Zipf);
  agree &= compare<u32>(device, "Sort u32, hashed Zipf", kLargeCount, Input::ZipfHashed);
  return agree;
}

// Small sets are moved many times in a row, so that they stay in the cache.
void measure_working_set(const Device& device, std::size_t words) {
  const auto tiles = static_cast<u32>(words / kProbeTileWords);
  const std::size_t repeats = kLargeCount / words;
  const CudaArray<u32> from(words);
  const CudaArray<u32> to(words);
  const CudaArray<u32> counters(repeats);
  std::vector<Contender> contenders;
  for (const Probe probe :
       {Probe::Copy, Probe::DirectScatter, Probe::ReorderedScatter, Probe::CopyByWorkCounter}) {
    const auto run = [&, probe] {
      for (std::size_t i = 0; i < repeats; ++i) {
        check(run_probe(probe, from.get(), to.get(), tiles, counters.get() + i));
      }
    };
    contenders.push_back(
        {run, [&] { check(cudaMemset(counters.get(), 0, repeats * sizeof(u32))); }});
  }
  // Two rounds, since one alone would be followed by a copy back.
  Contest<u32> contest(device, make_keys<u32>(Input::Uniform, words), false);
  contenders.push_back(contest.plain_lsd(16));

  const std::vector<double> seconds = median_seconds(contenders, kRounds, seconds_on_gpu);
  const auto bandwidth = [&](int i, std::size_t moves) {
    return static_cast<double>(2 * sizeof(u32) * words * moves) / seconds[i] * 1e-9;
  };
  const auto extra_per_tile = [&](int i) {
    return (seconds[i] - seconds[0]) / static_cast<double>(tiles * repeats) * 1e9;
  };
  fmt::print("| {} | {:.0f} | {:.0f} | {:.0f} | {:.1f} | {:.1f} | {:.0f} |\n", words,
             bandwidth(0, repeats), bandwidth(1, repeats), bandwidth(2, repeats), extra_per_tile(2),
             extra_per_tile(3), bandwidth(4, 2));
}

void measure_design(const Device& device) {
  fmt::print(
      "\n| Working set, u32 | Copy, GB/s | Direct scatter | Reordered scatter | Reorder, ns a tile "
      "over a copy | Work counter, likewise | A whole partition, GB/s |\n"
      "|---|---|---|---|---|---|---|\n");
  for (std::size_t words = kLargeCount; words >= kLargeCount / 256; words /= 4) {
    measure_working_set(device, words);
  }
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  try {
    lockstep::bench::take_seed(argc, argv);
    const auto device = lockstep::Device::open("cuda");
    const bool agree = lockstep::bench::compare_with_cub(device);
    lockstep::bench::measure_design(device);
    return agree ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpu_sort_bench: {}\n", error.what());
    return 2;
  }
}
