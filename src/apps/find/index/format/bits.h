#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "apps/find/index/format/format.h"

namespace lockstep::indexing {

// A set of a block's paths, or of its folders.
struct Bits {
  static constexpr u32 kWords = kMaxBlockPaths / 64;

  static Bits first(u32 count) {
    Bits bits;
    bits.add_range(0, count);
    return bits;
  }

  bool has(u32 i) const { return (words[i / 64] >> (i % 64) & 1) != 0; }
  void add(u32 i) { words[i / 64] |= u64{1} << (i % 64); }
  void remove(u32 i) { words[i / 64] &= ~(u64{1} << (i % 64)); }

  void add_range(u32 begin, u32 end) {
    if (begin == end) return;
    u64 mask = ~u64{0} << (begin % 64);
    const u32 last_word = (end - 1) / 64;
    for (u32 word = begin / 64; word < last_word; ++word, mask = ~u64{0}) words[word] |= mask;
    words[last_word] |= mask & (~u64{0} >> (63 - (end - 1) % 64));
  }

  bool is_empty() const {
    u64 all = 0;
    for (const u64 word : words) all |= word;
    return all == 0;
  }

  u32 count() const {
    u64 total = 0;
    // Outside the vector code, std::popcount is a call for each word; this loop is vectorised.
    for (u64 word : words) {
      word -= word >> 1 & 0x5555555555555555;
      word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
      word = (word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F;
      total += (word + (word >> 8)) & 0x00FF00FF00FF00FF;
    }
    return static_cast<u32>(total * 0x0001000100010001 >> 48);
  }

  // In rising order. `visit` may remove the member that it is given.
  template <class Visit>
  void for_each(Visit visit) const {
    for (u32 word = 0; word < kWords; ++word) {
      for (u64 left = words[word]; left != 0; left &= left - 1) {
        visit(word * 64 + static_cast<u32>(std::countr_zero(left)));
      }
    }
  }

  Bits& operator|=(const Bits& other) {
    for (u32 word = 0; word < kWords; ++word) words[word] |= other.words[word];
    return *this;
  }
  Bits& operator&=(const Bits& other) {
    for (u32 word = 0; word < kWords; ++word) words[word] &= other.words[word];
    return *this;
  }
  Bits& operator-=(const Bits& other) {
    for (u32 word = 0; word < kWords; ++word) words[word] &= ~other.words[word];
    return *this;
  }
  friend Bits operator&(Bits a, const Bits& b) { return a &= b; }
  friend Bits operator-(Bits a, const Bits& b) { return a -= b; }

  std::array<u64, kWords> words = {};
};

}  // namespace lockstep::indexing
