#ifndef LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_DEDUP_ARGS_H
#define LOCKSTEP_ALGORITHMS_DEDUP_KERNELS_DEDUP_ARGS_H

#include "algorithms/lines/kernels/lines_args.h"

DIALECT_BEGIN

// A longer line gets a whole workgroup instead of one lane, which bounds each lane's work.
const u32 kLongestShortLine = 1024u;

// Lines are numbered in order of arrival: the table's entries from 1, then the lines of the current
// chunk. A slot holds such a number, or zero, so the lowest number of equal lines is the first.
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
  U32Ptr long_lines;  // Their number, then the lines in any order; the short pass lists them.
  u32 bits_kept;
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

// A line's weight is its share of the result: one line in the high half, its bytes in the low.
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
  ConstU64Ptr weights_through;
  U32x4Ptr entries;
  U32Ptr results;  // The kept lines' ends, and from `chunk.lines.bound` on, their starts.
  u64 stored_at;   // Where the gathered lines will lie.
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
