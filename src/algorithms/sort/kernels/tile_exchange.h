// Moves a tile's keys and values between lanes, through shared memory.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_EXCHANGE_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_EXCHANGE_H

#include "algorithms/sort/kernels/tile_keys.h"

DIALECT_BEGIN

// With EXCHANGE_WORDS the array holds words, so that counters can use it between exchanges. Each
// lane then has an odd number, and can scan its own without bank conflicts.
#ifdef EXCHANGE_WORDS
const u32 kExchangeWords = kTileBytes / 4u + kGroupSize;
SHARED_ARRAY(u32, sh_exchange, kExchangeWords);

FUNCTION void put_word(u32 index, u32 word) { sh_exchange[index] = word; }
FUNCTION u32 get_word(u32 index) { return sh_exchange[index]; }

FUNCTION void put_item(u32 index, Item item) {
  put_word(index, u32(item));
  if (ITEM_BITS == 64) put_word(kExchangeWords / 2u + index, u32(u64(item) >> 32));
}

FUNCTION Item get_item(u32 index) {
  const u32 high = ITEM_BITS == 64 ? get_word(kExchangeWords / 2u + index) : 0u;
  return Item(u64(high) << 32 | u64(get_word(index)));
}
#else
SHARED_ARRAY(Item, sh_exchange, kTileKeys);

FUNCTION void put_item(u32 index, Item item) { sh_exchange[index] = item; }
FUNCTION Item get_item(u32 index) { return sh_exchange[index]; }
FUNCTION void put_word(u32 index, u32 word) { put_item(index, Item(word)); }
FUNCTION u32 get_word(u32 index) { return u32(get_item(index)); }
#endif

// One word of padding every 32 avoids bank conflicts when each lane reads consecutive ones.
FUNCTION u32 padded(u32 index) { return index + index / 32u; }

// For a full shape, as the lane's own base plus a constant.
FUNCTION u32 padded_index_at(TileShape shape, u32 row) {
  return padded(shape.first_index) + padded(row_offset(shape, row));
}

FUNCTION Words zero_words() {
  Words words;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) words.of[row] = 0u;
  return words;
}

FUNCTION Words row_offsets(TileShape shape) {
  Words offsets;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) offsets.of[row] = row_offset(shape, row);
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
    if (is_in_use(shape, row)) put_item(positions.of[row], keys.of[row]);
  }
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) keys.of[row] = get_item(index_at(shape, row));
  }
}

// Writes each word to shared memory at `to`, then reads its replacement from `from`. It starts with
// a barrier.
FUNCTION void exchange_words(INOUT(Words) words, TileShape shape, Words to, Words from) {
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) put_word(to.of[row], words.of[row]);
  }
  group_barrier();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (is_in_use(shape, row)) words.of[row] = get_word(from.of[row]);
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
  values.low = zero_words();
  values.high = zero_words();
  return values;
}

FUNCTION Values load_values(u64 array, u32 value_bytes, u32 start, TileShape shape) {
  const u64 from = array + u64(start + shape.first_index) * u64(value_bytes);
  Values values = zero_values();
  if (value_bytes == 8u) {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      u64 value = 0ul;
      if (holds_key(shape, row)) value = load(ConstU64Ptr(from), row_offset(shape, row));
      values.low.of[row] = u32(value);
      values.high.of[row] = u32(value >> 32);
    }
  } else {
    UNROLL
    for (u32 row = 0u; row < kRows; ++row) {
      if (holds_key(shape, row))
        values.low.of[row] = load(ConstU32Ptr(from), row_offset(shape, row));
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
