// The arguments of SpEED's passes (Bampis, Gupta, Soundararajan and Bovik, 2017).
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_SPEED_ARGS_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_SPEED_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// Cb of the reference and of the distorted frame, then Cr of each.
const u32 kSpeedPlanes = 4u;
const u32 kSpeedShrink = 16u;
const u32 kSpeedTaps = 9u;
const u32 kBlockSide = 5u;
const u32 kBlockSamples = kBlockSide * kBlockSide;

// A plane's totals are over every position of a block: the products of each pair of its samples,
// and then each sample times 1. After all the planes' totals come their details, in 32 bits each.
const u32 kSpeedTotals = 350u;
FUNCTION u32 pair_total(u32 lower, u32 higher) { return higher * (higher + 1u) / 2u + lower; }

// The positions of a block that one workgroup covers.
const u32 kSpeedTileWidth = 16u;
const u32 kSpeedTileHeight = 8u;

struct SpeedAxis {
  u32 size;
  u32 prescaled_size;
  u32 shrunk_size;
  f32 ratio;  // Of the first two.
};

struct SpeedShrinkArgs {
  ConstBytePtr reference;
  ConstBytePtr distorted;
  F32Ptr shrunk;
  SpeedAxis across;
  SpeedAxis down;
  u32 luma_samples;
  u32 chroma_samples;
  u32 stride;
  u32 depth;
  f32 scale;
  u32 taps;  // kSpeedTaps, or twice that for a bilinear prescale.
};

struct SpeedMomentsArgs {
  ConstF32Ptr shrunk;
  U32Ptr totals;
  u32 shrunk_width;
  u32 shrunk_height;
  u32 width;  // Of the whole blocks.
  u32 height;
  f32 units;  // Of the details.
  u32 padding;
};

DIALECT_END

#endif
