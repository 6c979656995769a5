// The arguments of the join's kernels. gpu/join.cpp describes the steps.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_JOIN_ARGS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_JOIN_ARGS_H

#include "algorithms/hash/kernels/hash_args.h"

DIALECT_BEGIN

// What the join knows of the right keys.
struct JoinIndex {
  // From each key to its index. If any key repeats: to the start of its run in `sorted_indices`.
  TableMemory table;
  U32Ptr sorted_count;  // The number of right keys if any repeats, and else zero.
  U32Ptr sorted_indices;
  U32Ptr run_lengths;  // At the start of each run.
};

struct PlanJoinArgs {
  JoinIndex index;
  DeviceCount right_count;
  DeviceCount lanes_if_distinct;
  DeviceCount lanes_if_repeated;
  u32 grid_record;
  u32 padding;
};

struct MarkRunsArgs {
  JoinIndex index;
  TableItems sorted;
};

struct ProbeJoinArgs {
  JoinIndex index;
  TableItems left;
  U32Ptr places;  // Each left key's value in the table.
  U32Ptr counts;
};

struct GatherPairsArgs {
  JoinIndex index;
  ConstU32Ptr places;
  ConstU32Ptr offsets;
  U32Ptr left_indices;
  U32Ptr right_indices;
  u32 left_count;
  u32 padding;
};

DIALECT_END

#endif
