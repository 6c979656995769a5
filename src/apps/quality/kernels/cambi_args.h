// The arguments of CAMBI's passes (Tandon, Afonso, Sole and Krasula, 2021).
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_CAMBI_ARGS_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_CAMBI_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

const u32 kCambiScales = 5u;
// A band's edge is a step of 1 to this many 10-bit levels.
const u32 kCambiSteps = 4u;
// The mask counts flat pixels in a square of this radius.
const u32 kMaskRadius = 3u;
const u32 kMaxCambiRadius = 36u;

// The brightest level at which a step changes BT.1886's luminance by more than 1.9%.
FUNCTION u32 brightest_visible(u32 levels) { return 51u + 127u * levels; }
const u32 kBrightestCounted = 563u;

// A cell is 16 bits: a 10-bit level, which rounding can take to 1024, and the mask's flag.
const u32 kCellLevel = 0x7FFu;
const u32 kCellIsSmooth = 0x800u;
const u32 kRowCells = 32u;  // Rows are padded to whole vectors.

// A pixel's banding is fixed point, from 0 to 1. A scale's totals are the sum over its pixels, and
// then a histogram of 32-bit counts, by nearest bin. Bin 0 is left uncounted.
const u32 kBandingBits = 20u;
const u32 kBandingBins = 2048u;
const u32 kBandingBinShift = 9u;
const u32 kCambiTotals = 1u + kBandingBins / 2u;

// What one workgroup covers.
const u32 kMaskTileWidth = 64u;
const u32 kMaskTileHeight = 16u;
const u32 kModeTileWidth = 64u;
const u32 kModeTileHeight = 8u;
const u32 kBandingTileWidth = 32u;
const u32 kBandingTileHeight = 16u;

struct CellPlane {
  U32Ptr cells;
  u32 width;
  u32 height;
  u32 stride;  // In cells.
  u32 padding;
};

struct CambiMaskArgs {
  ConstBytePtr luma;
  CellPlane to;
  u32 depth;
  u32 is_dithered;
  u32 flat_threshold;  // A pixel is smooth if more of its square than this is flat.
  u32 row_step;        // Other rows are left out.
};

struct CambiModeArgs {
  CellPlane from;
  CellPlane to;
  u32 spacing;  // 2 halves the plane first.
  u32 padding;
};

struct CambiBandingArgs {
  CellPlane plane;
  U32Ptr totals;
  u32 radius;
  u32 darkest_visible;
  f32 units;  // 2^kBandingBits over the window's area.
  u32 padding;
};

DIALECT_END

#endif
