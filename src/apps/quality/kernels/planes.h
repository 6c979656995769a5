// Reading samples, and where a workgroup's tile lies.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_PLANES_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_PLANES_H

#include "apps/quality/kernels/lane.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

// A sample above the depth's peak reads as the peak. The dialect has no 16-bit loads.
FUNCTION u32 load_integer(ConstBytePtr samples, u32 index, u32 depth) {
  if (depth == 8u) return load(samples, index);
  const u32 word = load(ConstU32Ptr(samples.address), index / 2u);
  return min((word >> (16u * (index % 2u))) & 0xFFFFu, (1u << depth) - 1u);
}

FUNCTION u32 mirrored_index(PlanePair planes, i32 x, i32 y, u32 repeats) {
  return mirror(y, planes.height, repeats) * planes.stride + mirror(x, planes.width, repeats);
}

struct PlanePoint {
  u32 x;
  u32 y;
};

FUNCTION PlanePoint tile_corner(Launch launch, u32 width, u32 tile_height) {
  const u32 across = divide_up(width, kPlaneTileWidth);
  PlanePoint corner;
  corner.x = launch.group % across * kPlaneTileWidth;
  corner.y = launch.group / across * tile_height;
  return corner;
}

// A lane's place in its tile. A full tile takes kPlaneTileRounds rounds.
FUNCTION PlanePoint place_in_tile(u32 round_number) {
  PlanePoint place;
  place.x = group_lane() % kPlaneTileWidth;
  place.y = (round_number * kGroupSize + group_lane()) / kPlaneTileWidth;
  return place;
}

DIALECT_END

#endif
