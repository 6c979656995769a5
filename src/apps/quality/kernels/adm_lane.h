// ADM's arithmetic for one lane.
#ifndef LOCKSTEP_APPS_QUALITY_KERNELS_ADM_LANE_H
#define LOCKSTEP_APPS_QUALITY_KERNELS_ADM_LANE_H

#include "apps/quality/kernels/planes.h"
#include "apps/quality/math/direction_test.h"

DIALECT_BEGIN

FUNCTION bool settle_directions(bool is_close, bool differ, i32 ax, i32 ay, i32 bx, i32 by) {
  return is_close ? !within_one_degree(ax, ay, bx, by) : differ;
}

#include "apps/quality/math/adm-inl.h"

DIALECT_END

#endif
