// The current digit of each of a lane's keys, packed four to a register.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_DIGITS_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_DIGITS_H

#include "algorithms/sort/kernels/tasks.h"
#include "algorithms/sort/kernels/tile_keys.h"

DIALECT_BEGIN

const u32 kInEachByte = 0x01010101u;

struct Digits {
  u32 of_pack[kPacks];
};

FUNCTION u32 shift_in_pack(u32 row) { return row % kRowsPerPack * kDigitBits; }

FUNCTION u32 digit_in_row(Digits digits, u32 row) {
  return (digits.of_pack[row / kRowsPerPack] >> shift_in_pack(row)) & (kDigitValues - 1u);
}

// Extracts the digit of each item and XORs it with `flipped`. Padding gets the highest digit, so a
// stable pass keeps it last.
FUNCTION Digits pack_digits(Items items, TileShape shape, Digit digit, u32 flipped) {
  Digits digits;
  UNROLL
  for (u32 pack = 0u; pack < kPacks; ++pack) {
    u32 bytes = 0u;
    UNROLL
    for (u32 i = 0u; i < kRowsPerPack; ++i) {
      const u32 bits = u32(items.of[pack * kRowsPerPack + i] >> digit.shift);
      bytes |= (bits & (kDigitValues - 1u)) << shift_in_pack(i);
    }
    const u32 held = shape.rows_held - min(shape.rows_held, pack * kRowsPerPack);
    const u32 padding = held < kRowsPerPack ? ~0u << shift_in_pack(held) : 0u;
    digits.of_pack[pack] = ((bytes ^ flipped * kInEachByte) | padding) & digit.mask * kInEachByte;
  }
  return digits;
}

FUNCTION Digits digits_of(Items keys, KeyOrder order, TileShape shape, Digit digit) {
  if (order.kind >= kFloatKeys) return pack_digits(ranks_of(keys, order), shape, digit, 0u);
  // An integer's rank is the key XOR a constant, so its digit can be taken from the key directly.
  Digit in_key = digit;
  in_key.shift += order.begin_bit;
  return pack_digits(keys, shape, in_key, u32(rank_of(Item(0), order) >> digit.shift) & digit.mask);
}

DIALECT_END

#endif
