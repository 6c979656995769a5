// Moves a tile's keys and values between lanes, through shared memory.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_EXCHANGE_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_EXCHANGE_H

#include "algorithms/sort/kernels/tile_keys.h"

DIALECT_BEGIN

SHARED_ARRAY(Item, sh_exchange, kTileKeys);

FUNCTION Words row_offsets() {
  Words offsets;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) offsets.of[row] = row * wave_size();
  return offsets;
}

FUNCTION Words own_indices(TileShape shape) {
  Words indices;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) indices.of[row] = index_at(shape, row);
  return indices;
}

// Permutes the keys to `positions`. The caller must put a barrier after the previous exchange.
FUNCTION void exchange_keys(INOUT(Items) keys, TileShape shape, Words positions) {
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) sh_exchange[positions.of[row]] = keys.of[row];
  }
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) keys.of[row] = sh_exchange[index_at(shape, row)];
  }
}

// Writes each word to shared memory at `to`, then reads its replacement from `from`. It starts with
// a barrier.
FUNCTION void exchange_words(INOUT(Words) words, TileShape shape, Words to, Words from) {
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) sh_exchange[to.of[row]] = Item(words.of[row]);
  }
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) words.of[row] = u32(Item(sh_exchange[from.of[row]]));
  }
}

// Split into 32-bit halves, so that one kernel serves both value widths. `high` is unused for
// 32-bit values.
struct Values {
  Words low;
  Words high;
};

FUNCTION Values zero_values() {
  Values values;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    values.low.of[row] = 0u;
    values.high.of[row] = 0u;
  }
  return values;
}

FUNCTION Values load_values(u64 array, u32 value_bytes, u32 start, TileShape shape) {
  const u64 from = array + u64(start + shape.first_index) * u64(value_bytes);
  Values values = zero_values();
  if (value_bytes == 8u) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      u64 value = 0ul;
      if (holds_key(shape, row)) value = load(ConstU64Ptr(from), row * wave_size());
      values.low.of[row] = u32(value);
      values.high.of[row] = u32(value >> 32);
    }
  } else {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      if (holds_key(shape, row)) values.low.of[row] = load(ConstU32Ptr(from), row * wave_size());
    }
  }
  return values;
}

FUNCTION void exchange_values(INOUT(Values) values, u32 value_bytes, TileShape shape, Words to,
                              Words from) {
  exchange_words(values.low, shape, to, from);
  if (value_bytes == 8u) exchange_words(values.high, shape, to, from);
}

FUNCTION void store_values(u64 array, u32 value_bytes, Words indices, TileShape shape,
                           Values values) {
  if (value_bytes == 8u) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      const u64 value = u64(values.high.of[row]) << 32 | u64(values.low.of[row]);
      if (holds_key(shape, row)) store(U64Ptr(array), indices.of[row], value);
    }
  } else {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      if (holds_key(shape, row)) store(U32Ptr(array), indices.of[row], values.low.of[row]);
    }
  }
}

DIALECT_END

#endif
