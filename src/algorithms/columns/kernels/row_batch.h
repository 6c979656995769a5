// Several rows of a column for each lane, loaded together to hide the memory's latency.
#ifndef LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_ROW_BATCH_H
#define LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_ROW_BATCH_H

#include "algorithms/columns/kernels/words.h"

DIALECT_BEGIN

const u32 kBatchRows = 4u;

struct RowBatch {
  u64 words[kBatchRows];
  u32 valid;  // A bit for each row that exists and is not null.
};

// A lane's rows are a workgroup's width apart. Those past the end repeat the last.
FUNCTION u32 row_in_batch(u32 first, u32 i, u32 end) {
  return min(first + i * kGroupSize, end - 1u);
}

FUNCTION RowBatch load_batch(FlatColumn column, bool needs_words, u32 first, u32 end) {
  const bool lowest_is_null = (column.type & kLowestIsNullType) != 0u;
  RowBatch batch;
  UNROLL
  for (u32 i = 0u; i < kBatchRows; ++i) batch.words[i] = u64(0u);
  // A loop for each usual width, so that no branch stands between two loads.
  if ((needs_words || lowest_is_null) && bits_of(column.type) == 64u) {
    UNROLL
    for (u32 i = 0u; i < kBatchRows; ++i) {
      batch.words[i] = load(ConstU64Ptr(column.values.address), row_in_batch(first, i, end));
    }
  } else if (needs_words && bits_of(column.type) == 32u) {
    UNROLL
    for (u32 i = 0u; i < kBatchRows; ++i) {
      const u32 stored = load(ConstU32Ptr(column.values.address), row_in_batch(first, i, end));
      batch.words[i] = word_of_narrow(stored, column.type);
    }
  } else if (needs_words) {
    UNROLL
    for (u32 i = 0u; i < kBatchRows; ++i)
      batch.words[i] = load_word(column, row_in_batch(first, i, end));
  }

  batch.valid = (1u << min(divide_up(end - first, kGroupSize), kBatchRows)) - 1u;
  if (column.has_validity != 0u) {
    UNROLL
    for (u32 i = 0u; i < kBatchRows; ++i) {
      if (load(column.validity, row_in_batch(first, i, end)) == 0u) batch.valid &= ~(1u << i);
    }
  }
  UNROLL
  for (u32 i = 0u; i < kBatchRows; ++i) {
    if (lowest_is_null && batch.words[i] == kTopBit) batch.valid &= ~(1u << i);
  }
  return batch;
}

DIALECT_END

#endif
