// The vector loops of the CPU path, each over one tile of a pass on one thread.
#pragma once

#include "apps/quality/passes.h"

namespace lockstep::quality {

// A rectangle of a pass's outputs.
struct Tile {
  u32 x;
  u32 y;
  u32 width;
  u32 height;
};

// The widest tiles, whose rows of floats stay in cache. Each is a whole number of `kRowFloats`.
// A lane adds up one row in 32 bits, which bounds them too, and `kWindowTileWidth`.
inline constexpr u32 kBlurTileWidth = 480;
inline constexpr u32 kAdmTileWidth = 240;
inline constexpr u32 kCiedeTileWidth = 240;
inline constexpr u32 kCellTileWidth = 960;
inline constexpr u32 kBandingTileColumns = 256;
inline constexpr u32 kBoxTileSamples = 2048;  // Read along a row.
inline constexpr u32 kSquaredErrorTileWidth = 1u << 17;

void run_tile(const Pass& pass, Tile tile);

}  // namespace lockstep::quality
