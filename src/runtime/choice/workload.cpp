#include "runtime/choice/workload.h"

#include <algorithm>

namespace lockstep::runtime {
namespace {

constexpr double kGuessedSubmitSeconds = 200e-6;
constexpr double kGuessedBusBytesPerSecond = 4e9;

// By Amdahl's law, through the times that one thread and `tuned_threads` took.
double share_of_one_threads_time(const TimedSize& size, unsigned tuned_threads, unsigned threads) {
  double serial = 0;
  if (tuned_threads > 1) {
    const double ideal = 1.0 / tuned_threads;
    serial = std::clamp((size.cpu_seconds / size.one_thread_seconds - ideal) / (1 - ideal), 0., 1.);
  }
  return serial + (1 - serial) / threads;
}

}  // namespace

double guessed_gain(const Workload& work, unsigned threads) {
  return work.one_core_seconds / threads - kGuessedSubmitSeconds -
         (work.bytes_up + work.bytes_down) / kGuessedBusBytesPerSecond;
}

double measured_gain(const Workload& work, unsigned threads, const Tuning& tuning) {
  // Work that is not timed is taken to scale as the largest sort does, on either side.
  const auto operation = static_cast<std::size_t>(work.operation.value_or(Operation::Sort));
  const std::vector<TimedSize>& sizes = tuning.operations[operation].sizes;
  const auto distance = [&](const TimedSize& size) {
    return ratio_between(size.items, work.items);
  };
  const TimedSize& size =
      work.operation ? *std::ranges::min_element(sizes, {}, distance) : sizes.back();
  const double scale = work.operation
                           ? static_cast<double>(work.items) / static_cast<double>(size.items)
                           : work.one_core_seconds / size.one_thread_seconds;

  const double on_cpu =
      scale * size.one_thread_seconds * share_of_one_threads_time(size, tuning.threads, threads);
  const double batch = std::ranges::find(size.variants, size.chosen, &TimedVariant::name)->seconds;
  // A smaller input launches as many kernels, so it is not taken to be quicker.
  const double kernels = std::max(scale, 1.0) * std::max(batch - tuning.submit_seconds, 0.0);
  return on_cpu - tuning.submit_seconds - kernels - work.bytes_up / tuning.upload_bytes_per_second -
         work.bytes_down / tuning.download_bytes_per_second;
}

}  // namespace lockstep::runtime
