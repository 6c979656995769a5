// A hex is axial coordinates packed as `r << 9 | q`, offset so that its neighbours' are not
// negative.
#ifndef LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_HEX_H
#define LOCKSTEP_APPS_ROLLOUT_FOUR_X_KERNELS_HEX_H

#include "kernel/dialect.h"

DIALECT_BEGIN

const u32 kHexBits = 9u;
const u32 kHexRow = 1u << kHexBits;
const u32 kHexMask = kHexRow * kHexRow - 1u;

FUNCTION i32 hex_q(u32 hex) { return i32(hex & (kHexRow - 1u)); }
FUNCTION i32 hex_r(u32 hex) { return i32((hex >> kHexBits) & (kHexRow - 1u)); }

FUNCTION u32 hex_distance(u32 from, u32 to) {
  const i32 east = hex_q(to) - hex_q(from);
  const i32 north = hex_r(from) - hex_r(to);
  return u32(max(max(east, north), 0) - min(min(east, north), 0));
}

// Directions go clockwise from east. The constants are lookup tables with two bits per direction,
// which hold the coordinate's step plus one.
FUNCTION u32 hex_neighbour(u32 hex, u32 direction) {
  const u32 q_step = (0x906u >> (2u * direction)) & 3u;
  const u32 r_step = (0x069u >> (2u * direction)) & 3u;
  return hex + q_step + r_step * kHexRow - (1u + kHexRow);
}

// The direction that points most nearly at `to`, and the lower one on a tie. The three lines
// between the directions are where the projections on east, south-east and south-west are zero.
FUNCTION u32 hex_direction(u32 from, u32 to) {
  const i32 q = hex_q(to) - hex_q(from);
  const i32 r = hex_r(to) - hex_r(from);
  // -1 for the last three directions, which mirror the first three.
  const i32 mirror = (q + 2 * r) >> 31;
  const i32 east = ((2 * q + r) ^ mirror) - mirror;
  const i32 north_east = ((q - r) ^ mirror) - mirror;
  return (u32(mirror) & 3u) + (u32(east) >> 31) + (u32(north_east) >> 31);
}

DIALECT_END

#endif
