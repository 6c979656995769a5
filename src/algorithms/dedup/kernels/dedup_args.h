#ifndef LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_DEDUP_ARGS_H
#define LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_DEDUP_ARGS_H

#include "algorithms/lines/kernels/lines_args.h"

DIALECT_BEGIN

// A longer line gets a whole workgroup instead of one lane, which bounds each lane's work.
const u32 kLongestShortLine = 1024u;

// An open-addressing table of line numbers, where zero marks an empty slot. Entries are numbered
// from 1 and the current chunk's lines follow, so among equal lines the first has the lowest
// number.
struct LineTable {
  U32Ptr slots;
  ConstU32Ptr entry_count;
  u32 slot_mask;
  u32 padding;
};

// An entry is a u32x4: the two halves of its line's address, the line's size, and its hash.

struct Chunk {
  ConstBytePtr text;
  ConstU32Ptr starts;
  ConstU32Ptr sizes;
  DeviceCount lines;
};

struct HashLinesArgs {
  Chunk chunk;
  U32Ptr hashes;
  U32Ptr long_lines;  // A count, then the line indices in any order. The short-line pass fills it.
  u64 seed;
  u32 bits_kept;  // The hash is `(hash & bits_kept) | bits_set`, which lets tests force collisions.
  u32 bits_set;
};

struct ClaimSlotsArgs {
  Chunk chunk;
  LineTable table;
  ConstU32x4Ptr entries;
  ConstU32Ptr hashes;
  U32Ptr long_lines;
  U32Ptr line_slots;
};

// A weight is `1 << 32 | bytes` for a first occurrence and zero otherwise, so that one 64-bit scan
// gives each kept line both its output index and its byte offset.
struct WeighLinesArgs {
  Chunk chunk;
  LineTable table;
  ConstU32Ptr line_slots;
  U64Ptr weights;
};

struct CommitLinesArgs {
  Chunk chunk;
  LineTable table;
  ConstU32Ptr hashes;
  ConstU32Ptr line_slots;
  ConstU64Ptr weights_through;  // The inclusive scan of the weights.
  U32x4Ptr entries;
  // The kept lines' end offsets in the output; then, from index `chunk.lines.bound`, their start
  // offsets in the input.
  U32Ptr results;
  u64 stored_at;  // The device address that the kept lines will be copied to.
};

struct CountRepeatsArgs {
  Chunk chunk;
  LineTable table;
  ConstU32Ptr line_slots;
  U32Ptr counts;  // Two words for each entry, the low one first.
};

struct PublishTotalsArgs {
  ConstU32Ptr kept_lines;
  U32Ptr entry_count;
  U32Ptr reported_count;
};

struct RehashEntriesArgs {
  LineTable table;
  ConstU32x4Ptr entries;
};

DIALECT_END

#endif
