#ifndef LOCKSTEP_ALGORITHMS_SCAN_KERNELS_SCAN_ARGS_H
#define LOCKSTEP_ALGORITHMS_SCAN_KERNELS_SCAN_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

const u32 kScanItemsPerLane = 8u;
const u32 kScanTileItems = kGroupSize * kScanItemsPerLane;

// The one-pass kernels' tiles are larger, so that fewer workgroups look back.
const u32 kOnePassTileWords = 4096u;
const u32 kOnePassTileFlags = 4096u;

// Their states start as zeros: the ticket counters, a sector apart, and then a few words a tile.
// Each word holds the tile's status above a piece of its value, so 32-bit atomics suffice.
const u32 kTicketCounters = 4u;
const u32 kTicketStride = 8u;
const u32 kTicketWords = kTicketCounters * kTicketStride;
const u32 kNarrowStateWords = 2u;
const u32 kWideStateWords = 3u;
const u32 kStatusShift = 30u;
const u32 kPieceMask = (1u << kStatusShift) - 1u;

const u32 kTileSilent = 0u;
const u32 kTileHasTotal = 1u;
const u32 kTileHasPrefix = 2u;  // The total of this tile and of all before it.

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

struct ScanOnePassArgs {
  U32Ptr items;  // Not const, since it may be `results`.
  U32Ptr results;
  U32Ptr states;  // Unused when there is one tile.
  OptionalPtr total;
  DeviceCount count;
  ScanRule rule;
};

struct SelectOnePassArgs {
  ConstBytePtr items;
  ConstU32x4Ptr flags;
  BytePtr selected;  // Has room for every item.
  U32Ptr selected_count;
  U32Ptr states;  // Unused when there is one tile.
  DeviceCount count;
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
