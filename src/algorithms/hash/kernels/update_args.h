// The arguments of the kernels that update a map or set. gpu/update.cpp describes the steps.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_UPDATE_ARGS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_UPDATE_ARGS_H

#include "algorithms/hash/kernels/hash_args.h"

DIALECT_BEGIN

// An update's counters.
const u32 kNewKeysWord = 0u;
const u32 kOverflowWord = 1u;  // Not zero once a part has proved too small.
// Then the slots taken in the group table, counted only if it could fill. Atomics on one cache line
// take turns, so that count is spread over several.
const u32 kClaimCounters = 16u;
const u32 kClaimStride = 32u;
const u32 kFirstClaimWord = 2u;
const u32 kUpdateCounters = kClaimCounters * kClaimStride;

struct MapUpdate {
  TableMemory table;
  TableItems rows;  // With no values, a row counts as one in a sum, and else has its index.
  UpdateRule rule;
  U32Ptr counters;
  u32 given_value_words;  // Of each row: none, the table's, or one that is to be widened.
  u32 is_partitioned;
};

// A scratch hash table with a slot for each distinct key of the rows. It is these columns of
// `slots` words: the claims, each the number of a row with the key; for a reduction, the totals'
// low and high words; and the keys' slots in the real table.
struct GroupTable {
  U32Ptr words;
  u32 slots;
  u32 limit;  // More distinct keys than this fail the batch.
};

FUNCTION u32 total_columns(MapUpdate update) {
  return update.rule.kind >= kTakesSum ? update.table.value_words : 0u;
}

// With 32-bit atomics, a 64-bit maximum takes one pass over the rows for each word.
const u32 kWholeValues = 0u;
const u32 kHighWords = 1u;
const u32 kLowWords = 2u;

struct GroupRowsArgs {
  MapUpdate update;
  GroupTable groups;
  OptionalPtr partials;  // Each workgroup's cache. If null, the caches go straight to `groups`.
  u32 partial_count;
  u32 pass;
};

const u32 kCacheWords = 8128u;  // With `group_sum`, 32 KiB.
// One workgroup merges this many slots of this many partials.
const u32 kMergedSlots = 32u;
const u32 kMergedPartials = 48u;

// The cache stores a key's words XORed with this, so that only a rare key has an "empty" word.
FUNCTION u32 cache_salt(u32 seed) { return (seed ^ 0x9E3779B9u) | 1u; }

// A partial is the cache without its keys: a column of row numbers, then those of the totals.
FUNCTION u32 partial_columns(GroupRowsArgs args) {
  return 1u + (args.pass == kWholeValues ? total_columns(args.update) : 1u);
}

// Four times the keys, and enough more that a handful of keys rarely collide.
FUNCTION u32 cache_slots(GroupRowsArgs args) {
  const u32 most = kCacheWords / (args.update.table.key_words + partial_columns(args));
  return min(most / kMergedSlots, args.groups.limit / (kMergedSlots / 4u) + 4u) * kMergedSlots;
}

struct GroupSlotsArgs {
  MapUpdate update;
  GroupTable groups;
};

// The slots that a workgroup locates and commits: more where most workgroups will be idle.
FUNCTION u32 tile_slots(GroupSlotsArgs args) {
  const bool is_vast = args.groups.slots > 1u << 20;
  return args.update.is_partitioned != 0u || is_vast ? 8u * kGroupSize : kGroupSize;
}

// Rows, split into `count` equal ranges of their hashes. First come the parts' sizes. Then, with
// `capacity` words for each part, come the columns: the keys' words, the values', the rows'
// numbers.
struct Parts {
  U32Ptr words;
  u32 count;
  u32 capacity;
};

FUNCTION u32 part_columns(MapUpdate update) {
  return update.table.key_words + update.given_value_words + 1u;
}

FUNCTION u64 column_offset(Parts parts, u32 column) {
  return 32ul * u64(divide_up(parts.count, 8u)) +
         4ul * u64(column) * u64(parts.count) * u64(parts.capacity);
}

const u32 kPartitionRowsPerLane = 16u;
const u32 kPartitionTileRows = kPartitionRowsPerLane * kGroupSize;
const u32 kMaxFanOut = kGroupSize;

struct PartitionRowsArgs {
  MapUpdate update;
  Parts from;  // A single part stands for the update's own rows.
  Parts to;
};

// Shared memory holds a whole part, and a hash table of its rows.
const u32 kPartWords = 5824u;
const u32 kMaxPartRows = 1792u;
const u32 kClaimsPerLane = 9u;  // Odd, so that lanes reading consecutive claims share no bank.
const u32 kPartClaims = kClaimsPerLane * kGroupSize;

struct GroupPartsArgs {
  MapUpdate update;
  Parts parts;
  u32 adds_at_once;  // The table is empty and has room for every row, so nothing can fail.
  u32 padding;
};

DIALECT_END

#endif
