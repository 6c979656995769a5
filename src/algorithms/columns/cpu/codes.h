#pragma once

#include <atomic>

#include "algorithms/columns/codes.h"
#include "algorithms/columns/cpu/reader.h"

namespace lockstep::columns {

// No code is above the highest, even if another thread has changed the keys.
void read_codes(const Codes& codes, std::size_t part, Rows rows, BlockOf<u64>& to);
void cpu_write_codes(const Codes& codes, std::size_t part, const Column& to);
KeyRange cpu_key_range(const Column& numbers, u64 enough);

// Of a few thousand rows of the first part.
struct CodeSample {
  std::vector<u64> distinct;  // Ascending.
  std::size_t once = 0;       // How many of them it has just once.
  std::size_t twice = 0;
};
CodeSample sample_codes(const Codes& codes);
double estimate_distinct(const Codes& codes);

// Stores the low `bytes` of each word.
void narrow_words(const u64* words, std::size_t count, std::size_t bytes, void* to);

// A bijection whose high bits depend on all of the word's.
inline u64 mix_bits(u64 word) {
  word *= 0x9E3779B97F4A7C15;
  return (word ^ word >> 32) * 0xD6E8FEB86659FD93;
}

// It seldom writes, so threads do not contend for it.
inline void raise_to(std::atomic<u64>& maximum, u64 value) {
  u64 seen = maximum.load(std::memory_order_relaxed);
  while (seen < value && !maximum.compare_exchange_weak(seen, value)) {
  }
}

}  // namespace lockstep::columns
