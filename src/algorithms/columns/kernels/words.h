// Every fixed-width value is read as a 64-bit word: an integer extended by its sign, or the bits
// of a float. Its type is an argument, so that each step is compiled once.
#ifndef LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_WORDS_H
#define LOCKSTEP_ALGORITHMS_COLUMNS_KERNELS_WORDS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// A type is its size in bytes, with these flags.
const u32 kTypeBytes = 15u;
const u32 kSignedType = 16u;  // Integers only.
const u32 kFloatType = 32u;
const u32 kBrainFloatType = 64u;
const u32 kLowestIsNullType = 128u;

const u32 kFloat32Type = kFloatType | 4u;
const u32 kFloat64Type = kFloatType | 8u;

const u32 kNoRow = 0xFFFFFFFFu;
const u64 kTopBit = u64(1u) << 63u;

struct FlatColumn {
  ConstBytePtr values;    // For strings, 64-bit offsets: one more than there are rows.
  ConstBytePtr validity;  // A byte a row, zero for a null.
  u32 type;
  u32 has_validity;
};

FUNCTION bool is_float(u32 type) { return (type & kFloatType) != 0u; }
FUNCTION bool is_signed_integer(u32 type) { return (type & kSignedType) != 0u; }
FUNCTION u32 bits_of(u32 type) { return 8u * (type & kTypeBytes); }
FUNCTION u64 sign_bit_of(u32 type) { return u64(1u) << (bits_of(type) - 1u); }

FUNCTION u32 fraction_bits_of(u32 type) {
  if (bits_of(type) == 16u) return (type & kBrainFloatType) != 0u ? 7u : 10u;
  return bits_of(type) == 32u ? 23u : 52u;
}

FUNCTION u64 infinity_of(u32 type) {
  return sign_bit_of(type) - (u64(1u) << fraction_bits_of(type));
}

FUNCTION u64 quiet_nan_of(u32 type) {
  return infinity_of(type) | (u64(1u) << (fraction_bits_of(type) - 1u));
}

// What a null leaves among the values.
FUNCTION u64 null_word_of(u32 type) { return (type & kLowestIsNullType) != 0u ? kTopBit : u64(0u); }

FUNCTION u64 word_of_narrow(u32 stored, u32 type) {
  const u64 sign_bit = is_signed_integer(type) ? sign_bit_of(type) : u64(0u);
  return (u64(stored) ^ sign_bit) - sign_bit;
}

FUNCTION u64 load_word(FlatColumn column, u32 row) {
  const u32 bits = bits_of(column.type);
  if (bits == 64u) return load(ConstU64Ptr(column.values.address), row);
  u32 stored = 0u;
  if (bits == 32u) {
    stored = load(ConstU32Ptr(column.values.address), row);
  } else {
    const ConstBytePtr bytes = ConstBytePtr(column.values.address + u64(row) * u64(bits / 8u));
    stored = load(bytes, 0u) | (bits == 16u ? load(bytes, bits / 16u) << 8u : 0u);
  }
  return word_of_narrow(stored, column.type);
}

FUNCTION void store_word(BytePtr values, u32 type, u32 row, u64 word) {
  const u32 bits = bits_of(type);
  if (bits == 64u) {
    store(U64Ptr(values.address), row, word);
  } else if (bits == 32u) {
    store(U32Ptr(values.address), row, u32(word));
  } else {
    const BytePtr bytes = BytePtr(values.address + u64(row) * u64(bits / 8u));
    store(bytes, 0u, u32(word) & 255u);
    if (bits == 16u) store(bytes, 1u, u32(word) >> 8u & 255u);
  }
}

FUNCTION bool is_valid(FlatColumn column, u32 row) {
  if ((column.type & kLowestIsNullType) != 0u && load_word(column, row) == kTopBit) return false;
  return column.has_validity == 0u || load(column.validity, row) != 0u;
}

// An unsigned integer in the order of the values. All NaNs are one value, above infinity.
FUNCTION u64 ordered_word(u64 word, u32 type, bool zeros_differ) {
  if (!is_float(type)) return is_signed_integer(type) ? word ^ kTopBit : word;
  const u64 magnitude = word & (sign_bit_of(type) - u64(1u));
  if (magnitude > infinity_of(type)) return kTopBit + quiet_nan_of(type);
  if (word == magnitude) return kTopBit + magnitude;
  return kTopBit - magnitude - u64(zeros_differ ? 1u : 0u);
}

// Undoes `ordered_word` where the zeros differ.
FUNCTION u64 word_of_ordered(u64 ordered, u32 type) {
  if (!is_float(type)) return is_signed_integer(type) ? ordered ^ kTopBit : ordered;
  return ordered >= kTopBit ? ordered - kTopBit : (kTopBit - u64(1u) - ordered) | sign_bit_of(type);
}

FUNCTION u64 key_of_word(u64 word, u32 type) { return ordered_word(word, type, false); }

// The last index below `count` whose start is at most `position`. The first start is zero.
FUNCTION u32 range_holding(ConstU64Ptr starts, u32 count, u64 position) {
  u32 low = 0u;
  for (u32 size = count; size > 1u; size -= size / 2u) {
    low += load(starts, low + size / 2u) <= position ? size / 2u : 0u;
  }
  return low;
}

DIALECT_END

#endif
