// Exercises each feature that kernels rely on, so that the host can check a device before use.
#include "kernel/group_sum.h"
#include "runtime/kernels/runtime_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, KnownAnswerArgs args) {
  const u32 lane = global_lane(launch);
  const u64 question = load(args.questions, lane);
  const u32 low = u32(question);
  const u32 first = lane * kKnownAnswersPerLane;

  store(args.answers, first, group_sum(low).before);
  store(args.answers, first + 1u, count_votes(wave_ballot(true)));
  const u64 neighbour = wave_shuffle_wide(question, wave_lane() ^ 3u);
  store(args.answers, first + 2u, u32((question * neighbour) >> 32));

  // The square has 26 bits, so a multiply fused with the subtraction would give another result.
  const f32 factor = f32(low >> 19);
  const f32 square = float_multiply(factor, factor);
  store(args.answers, first + 3u, u32(i32(float_subtract(square, kKnownAnswerOffset))));

  atomic_add(args.total, 0u, low);
  store(args.low_bytes, lane, low & 0xFFu);
}

DIALECT_END
