// The arguments of each pass over a frame. The CPU path takes the same structs.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_QUALITY_ARGS_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_QUALITY_ARGS_H

#include "apps/quality/kernels/cambi_args.h"
#include "apps/quality/kernels/speed_args.h"
#include "kernel/dialect.h"

DIALECT_BEGIN

const u32 kFloatDepth = 0u;

// The same plane of both clips. Integer samples are read on the 8-bit scale, less `offset`.
struct PlanePair {
  ConstBytePtr reference;
  ConstBytePtr distorted;
  u32 width;
  u32 height;
  u32 stride;  // In samples.
  u32 depth;   // Bits a sample, or kFloatDepth.
  f32 scale;
  f32 offset;
};

// Rounds to a multiple of a power of two, as libvmaf's fixed point does. Zeros round nothing.
struct Rounding {
  f32 nudge;  // A small bias, so that ties round up rather than to even.
  f32 magic;  // 1.5 * 2^23 times the step; adding and subtracting it rounds to the step.
};

// Borders are mirrored. These flags say at which ends the edge sample is duplicated.
const u32 kRepeatNeither = 0u;
const u32 kRepeatFirst = 1u;
const u32 kRepeatLast = 2u;
const u32 kRepeatBoth = 3u;

// Reflects an index into [0, size). Indices beyond one reflection, which only masked-out lanes use,
// are clamped.
FUNCTION u32 mirror(i32 index, u32 size, u32 repeats) {
  const u32 folded = u32(max(index, -index - i32(repeats & kRepeatFirst)));
  return min(min(folded, 2u * size - 2u + repeats / kRepeatLast - folded), size - 1u);
}

// Symmetric filters. VIF's are numbered by their scale.
const u32 kVifScales = 4u;
const u32 kMotionFilter = 2u;
const u32 kSsimFilter = 4u;
const u32 kMsSsimFilter = 5u;

// A total is a signed 64-bit integer, as two words. These are each pass's totals, in order.
const u32 kSquaredErrorTotals = 2u;  // Units of 1, and of 2^16.
const u32 kMotionTotals = 1u;        // Units of 2^-8.
const u32 kSsimTotals = 4u;          // 1 less luminance, contrast, structure and their product.
const u32 kVifTotals = 3u;           // Numerator, denominator, and variance where it is flat.
const u32 kCiedeTotals = 2u;         // One wide value.
// By band, wide values for the reference, the restored and the additive part; then the first
// three's finer units.
const u32 kAdmTotals = 21u;
const u32 kAdmFinerTotal = 18u;

// A wide value is fixed point in two totals: the integer part, and the fraction in units of 2^-22.
// An optional third holds the remainder, in units of 2^-44.
const f32 kWideUnits = 4194304.0f;
const f32 kSsimUnits = 2097152.0f;
const f32 kVifUnits = 32768.0f;
const f32 kVifFlatUnits = 32.0f;
const f32 kMotionUnits = 256.0f;

// The outputs of one workgroup.
const u32 kPlaneTileWidth = 32u;
const u32 kPlaneTileHeight = 16u;
const u32 kPlaneTileRounds = kPlaneTileWidth * kPlaneTileHeight / kGroupSize;
const u32 kHalfTileHeight = 8u;  // For passes that shrink a plane.
const u32 kSquaredErrorRounds = 8u;

struct SquaredErrorArgs {
  ConstBytePtr reference;
  ConstBytePtr distorted;
  U32Ptr totals;
  u32 first;  // In samples.
  u32 count;
  u32 depth;
};

struct CiedeArgs {
  PlanePair luma;  // The chroma planes follow it.
  U32Ptr totals;
  u32 chroma_width;
  u32 chroma_samples;
  u32 shift_x;
  u32 shift_y;
};

struct MotionArgs {
  PlanePair frames;  // The previous reference, and this one.
  Rounding rounding;
  U32Ptr totals;
};

struct FloatPlanes {
  F32Ptr reference;  // On the CPU, null if it need not be written.
  F32Ptr distorted;
  u32 width;
  u32 height;
  u32 stride;
  u32 padding;
};

struct BoxShrinkArgs {
  PlanePair from;
  FloatPlanes to;
  u32 factor;
  f32 scale;
};

struct HalveArgs {
  PlanePair from;
  FloatPlanes to;
  u32 taps;  // A filter. VIF's work in fixed point.
  u32 repeats;
};

struct SsimArgs {
  PlanePair planes;
  U32Ptr totals;
};

struct VifArgs {
  PlanePair planes;
  Rounding rounding;  // At scale 0, where floats are exact enough.
  U32Ptr totals;
  u32 scale;
  f32 gain_limit;
  // For a ladder on the CPU: where the reference's two moments are left, or taken from. Or null.
  F32Ptr moments_to_keep;
  ConstF32Ptr kept_moments;
};

struct WaveletStep {
  i32 dropped_bits;
  u32 is_wide;  // Whether its sums can pass 32 bits.
};

FUNCTION WaveletStep step_down_columns(u32 level) {
  WaveletStep pass;
  pass.dropped_bits = level == 1u ? 0 : 16;
  pass.is_wide = level >= 2u ? 1u : 0u;
  return pass;
}

FUNCTION WaveletStep step_along_rows(u32 level) {
  WaveletStep pass;
  pass.dropped_bits = level % 2u == 1u ? 15 : 16;
  pass.is_wide = level >= 1u ? 1u : 0u;
  return pass;
}

// Its float planes hold the bits of fixed-point integers.
struct WaveletArgs {
  PlanePair from;
  FloatPlanes approximation;
  WaveletStep down_columns;
  WaveletStep along_rows;
};

struct AdmWeights {
  f32 straight;  // For the horizontal and vertical bands.
  f32 diagonal;
  f32 gain_limit;
  f32 cube_units;  // Lifts the largest possible cube to just under 2^22.
  f32 unit;        // Of a coefficient.
  u32 padding;
  Rounding reference_square;
  Rounding masked_square;
};

struct DecoupleArgs {
  U32Ptr totals;
  AdmWeights weights;
  u32 width;
  u32 height;
  u32 stride;
  u32 border_x;
  u32 border_y;
};

// Only kernels take what follows.

// A workgroup walks down a strip of a plane, kRun rows at a step. See strip.h.
const u32 kStripWidth = 240u;
const u32 kRun = 4u;

struct StripArgs {
  PlanePair planes;
  FloatPlanes halved;  // The next scale. Its width is 0 if there is none.
  Rounding rounding;
  U32Ptr totals;
  u32 steps;
  f32 gain_limit;
};

// A workgroup's tile of coefficients has a margin of one, which its neighbours score.
const u32 kAdmTileWidth = 32u;
const u32 kAdmLaneRows = kGroupSize / kAdmTileWidth;
// The coefficients of one lane. Small levels need many workgroups more than they need thrift.
#define ADM_ROWS_OF_LEVEL(level) ((level) == 0u ? 4u : (level) == 1u ? 2u : 1u)

struct AdmTileArgs {
  PlanePair from;
  U32Ptr approximation;  // The reference's plane, then the other's.
  U32Ptr totals;
  AdmWeights weights;
  u32 stride;
  u32 border_x;
  u32 border_y;
  u32 padding;
};

DIALECT_END

#endif
