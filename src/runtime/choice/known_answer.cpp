#include "runtime/choice/known_answer.h"

#include <array>

#include "generated/runtime_kernels.h"
#include "runtime/errors.h"
#include "runtime/kernels/runtime_args.h"
#include "runtime/recorder.h"

namespace lockstep::runtime {
namespace {

using kernels::kGroupSize;
using kernels::kKnownAnswersPerLane;

constexpr u32 kLanes = 3 * kGroupSize;

u32 float_answer(u64 question) {
  const auto factor = static_cast<f32>(static_cast<u32>(question) >> 19);
  return static_cast<u32>(static_cast<i32>(factor * factor - kernels::kKnownAnswerOffset));
}

}  // namespace

void check_known_answer(const std::shared_ptr<Context>& gpu) {
  std::vector<u64> questions(kLanes);
  for (u32 lane = 0; lane < kLanes; ++lane) questions[lane] = (lane + 1) * 0x9E3779B97F4A7C15;
  std::vector<std::array<u32, kKnownAnswersPerLane>> answers(kLanes);
  std::vector<u8> low_bytes(kLanes);
  u32 total = 0;

  Recorder recorder(gpu);
  recorder.stage("check");
  const Region lane_count = recorder.upload(std::as_bytes(std::span(&kLanes, 1)));
  const Region device_answers = recorder.scratch(kLanes * sizeof(answers[0]));
  const Region device_total = recorder.zeroed_scratch(sizeof(total));
  const Region device_bytes = recorder.scratch(kLanes);
  const Region device_questions = recorder.upload(std::as_bytes(std::span(questions)));
  // The bound is too high on purpose: the surplus workgroups must not run.
  const Grid grid = recorder.grid_for(count_at(lane_count, 2 * kLanes), kGroupSize);
  recorder.launch(kernels::known_answer, grid,
                  {.questions = device_questions,
                   .answers = device_answers,
                   .total = device_total,
                   .low_bytes = device_bytes});
  recorder.download(device_answers, std::as_writable_bytes(std::span(answers)));
  recorder.download(device_bytes, std::as_writable_bytes(std::span(low_bytes)));
  recorder.download(device_total, std::as_writable_bytes(std::span(&total, 1)));
  recorder.run();

  const auto expect = [](bool holds, const char* feature) {
    if (!holds) throw_error(ErrorKind::Device, "it failed the known-answer check of {}", feature);
  };
  u32 sum = 0;
  u32 sum_at_group_start = 0;
  for (u32 lane = 0; lane < kLanes; ++lane) {
    if (lane % kGroupSize == 0) sum_at_group_start = sum;
    expect(answers[lane][1] == gpu->info().wave_size, "the wave size");
    expect(answers[lane][0] == sum - sum_at_group_start, "workgroup sums");
    expect(answers[lane][2] == (questions[lane] * questions[lane ^ 3]) >> 32, "64-bit arithmetic");
    expect(answers[lane][3] == float_answer(questions[lane]), "float rounding");
    expect(low_bytes[lane] == static_cast<u8>(questions[lane]), "byte stores");
    sum += static_cast<u32>(questions[lane]);
  }
  expect(total == sum, "atomics");
}

}  // namespace lockstep::runtime
