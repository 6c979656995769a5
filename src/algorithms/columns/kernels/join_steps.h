// Matches rows by the numbers of their keys, which are small enough to index a table.
#ifndef LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_JOIN_STEPS_H
#define LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_JOIN_STEPS_H

#include "algorithms/columns/kernels/words.h"

DIALECT_BEGIN

struct MarkPresentArgs {
  ConstU32Ptr numbers;
  BytePtr present;
  u32 count;
};

FUNCTION void run_item(MarkPresentArgs args, u32 row) {
  store(args.present, load(args.numbers, row), 1u);
}

struct BoundRunsArgs {
  ConstU32Ptr sorted_numbers;
  U32Ptr bounds;  // For each number, where its run starts and ends. They start as zeros.
  u32 count;
};

FUNCTION void run_item(BoundRunsArgs args, u32 i) {
  const u32 number = load(args.sorted_numbers, i);
  const u32 before = load(args.sorted_numbers, max(i, 1u) - 1u);
  const u32 after = load(args.sorted_numbers, min(i + 1u, args.count - 1u));
  if (i == 0u || before != number) store(args.bounds, 2u * number, i);
  if (i + 1u == args.count || after != number) store(args.bounds, 2u * number + 1u, i + 1u);
}

struct JoinSides {
  ConstU32Ptr left_numbers;
  ConstU64Ptr bounds;
  ConstU32Ptr right_order;
};

FUNCTION u64 bounds_of_row(JoinSides sides, u32 row) {
  return load(sides.bounds, load(sides.left_numbers, row));
}

struct CountPairsArgs {
  JoinSides sides;
  U64Ptr pairs;
  u32 count;
  u32 least;  // 1 to keep a row with no match.
};

FUNCTION void run_item(CountPairsArgs args, u32 row) {
  const u64 bounds = bounds_of_row(args.sides, row);
  store(args.pairs, row, u64(max(u32(bounds >> 32u) - u32(bounds), args.least)));
}

struct WritePairsArgs {
  JoinSides sides;
  ConstU64Ptr starts;  // Of each left row's pairs.
  U64Ptr left;
  U64Ptr right;
  u32 count;
  u32 left_rows;
};

FUNCTION void write_pair(WritePairsArgs args, u32 pair, u32 row) {
  const u64 bounds = bounds_of_row(args.sides, row);
  const u32 place = u32(bounds) + pair - u32(load(args.starts, row));
  const u64 right = u64(load(args.sides.right_order, place));
  store(args.left, pair, u64(row));
  store(args.right, pair, bounds == u64(0u) ? ~u64(0u) : right);
}

FUNCTION void run_item(WritePairsArgs args, u32 pair) {
  write_pair(args, pair, range_holding(args.starts, args.left_rows, u64(pair)));
}

DIALECT_END

#endif
