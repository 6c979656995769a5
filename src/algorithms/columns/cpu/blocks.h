// The vector loops over a block of words. Each has a scalar twin in kernels/.
#pragma once

#include <cstddef>

#include "algorithms/columns/aggregation.h"

namespace lockstep::columns {

// The loops read and write on to a multiple of `kBlockPadding`.
struct Words {
  const u64* words;
  std::size_t count;
  u32 type;
};

// A 128-bit two's complement integer.
struct WideWord {
  u64 low;
  u64 high;
};

// The most by which `to_fixed_point` shifts.
inline constexpr u32 kMostFixedPointShift = 63;

// This one counts the padding too.
KeyRange range_of_keys(Words block);
void digits_of_words(Words block, const kernels::TermRule& rule, u64* digits);

PositionRange range_of_positions(Words floats);
// Each value as a 128-bit integer whose unit is at `lowest_position`. Infinities and NaNs become
// zero, and it returns whether there was one.
bool to_fixed_point(Words block, u32 lowest_position, u64* low, u64* high);
WideWord sum_of_fixed_point(const u64* low, const u64* high, std::size_t count);

}  // namespace lockstep::columns
