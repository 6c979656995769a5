#ifndef LOCKSTEP_ALGORITHMS_SCAN_KERNELS_SCAN_ARGS_H
#define LOCKSTEP_ALGORITHMS_SCAN_KERNELS_SCAN_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

const u32 kScanItemsPerLane = 8u;
const u32 kScanTileItems = kGroupSize * kScanItemsPerLane;

// Every operator is a sum or an unsigned maximum of `item ^ flip`, so the identity is always zero.
// Flipping the sign bit gives signed order, and flipping all bits turns a maximum into a minimum.
struct ScanRule {
  u64 flip;
  u32 takes_max;
  u32 inclusive;
};

struct ReduceTilesArgs {
  ConstBytePtr items;
  BytePtr tile_totals;
  OptionalPtr tile_count;
  DeviceCount count;
  ScanRule rule;
};

struct ScanTilesArgs {
  ConstBytePtr items;
  BytePtr results;
  OptionalPtr tile_prefixes;  // Null when there is one tile.
  OptionalPtr total;
  DeviceCount count;
  ScanRule rule;
};

struct CountFlagsArgs {
  ConstBytePtr flags;
  U32Ptr tile_totals;
  U32Ptr tile_count;
  DeviceCount count;
};

struct ReportCountArgs {
  ConstU32Ptr total;
  U32Ptr reported;
  u32 capacity;
};

struct ScatterFlaggedArgs {
  ConstBytePtr items;
  ConstBytePtr flags;
  ConstU32Ptr tile_prefixes;
  BytePtr selected;
  DeviceCount count;
};

DIALECT_END

#endif
