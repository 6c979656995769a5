// SpEED's chroma planes, at a sixteenth of their size. Each lane filters one column of one output.
#include "apps/quality/kernels/planes.h"

DIALECT_BEGIN

#include "apps/quality/math/speed-inl.h"

SHARED_ARRAY(f32, sh_terms, kGroupSize);

FUNCTION void kernel_main(Launch launch, SpeedShrinkArgs args) {
  const u32 width = args.across.shrunk_size;
  const u32 area = width * args.down.shrunk_size;
  const u32 group_outputs = kGroupSize / SPEED_TAPS;
  const u32 first = launch.group * group_outputs;
  const u32 index = min(first + group_lane() / SPEED_TAPS, kSpeedPlanes * area - 1u);
  const u32 plane = index / area;
  const ConstBytePtr frame =
      ConstBytePtr(plane % 2u == 0u ? args.reference.address : args.distorted.address);
  const SpeedTap column =
      speed_tap(args.across, index % width, group_lane() % SPEED_TAPS, SPEED_TAPS);
  const u32 top = args.luma_samples + plane / 2u * args.chroma_samples + column.index;

  f32 sum = 0.0f;
  UNROLL
  for (u32 tap = 0u; tap < SPEED_TAPS; ++tap) {
    const SpeedTap row = speed_tap(args.down, index % area / width, tap, SPEED_TAPS);
    const u32 stored = load_integer(frame, top + row.index * args.stride, args.depth);
    sum = mul_add(sub(mul(f32(stored), args.scale), 128.0f), row.weight, sum);
  }
  sh_terms[group_lane()] = mul(sum, column.weight);
  group_barrier();

  if (group_lane() >= group_outputs || first + group_lane() >= kSpeedPlanes * area) return;
  f32 shrunk = 0.0f;
  UNROLL
  for (u32 tap = 0u; tap < SPEED_TAPS; ++tap) {
    shrunk = add(shrunk, sh_terms[group_lane() * SPEED_TAPS + tap]);
  }
  store(args.shrunk, first + group_lane(), shrunk);
}

DIALECT_END
