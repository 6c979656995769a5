#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_CELLS_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_CELLS_H

#include "apps/quality/kernels/lane.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION u32 load_cell(CellPlane plane, u32 x, u32 y) {
  const u32 pair = load(ConstU32Ptr(plane.cells.address), (y * plane.stride + x) / 2u);
  return (pair >> (16u * (x % 2u))) & 0xFFFFu;
}

DIALECT_END

#endif
