// The dialect's `nearest` for all of a game's units at once, with a 16-bit lane for each, where
// `nearest` has a 32-bit lane for each target of one unit. It has the compiler's vectors rather
// than Highway's, since it is inlined into each of the game's builds.
#pragma once

#include <cstdint>
#include <cstring>

#include "apps/rollout/four_x/kernels/board.h"

namespace lockstep::kernels {

// Of units, and of sites.
constexpr u32 kMostSpots = 1u << kDistanceShift;
// A 16-bit key is `distance << kChunkBits | index`, with the index within a chunk of targets.
constexpr u32 kChunkBits = 6;
constexpr u32 kChunk = 1u << kChunkBits;

using Short = std::int16_t;

// Vectors wider than the CPU's own would be compared lane by lane.
template <u32 kVectorBytes>
struct ShortVectors;
template <>
struct ShortVectors<16> {
  using Signed = Short __attribute__((vector_size(16)));
  using Unsigned = std::uint16_t __attribute__((vector_size(16)));
};
template <>
struct ShortVectors<32> {
  using Signed = Short __attribute__((vector_size(32)));
  using Unsigned = std::uint16_t __attribute__((vector_size(32)));
};

// Spots, unpacked. Coordinates are scaled by kChunk, and owners are shifted down by kSeatShift.
struct SpotColumns {
  SpotColumns(Words spots, u32 size) : count(size) {
    for (std::size_t block = 0; block < count; block += kSearchWidth) {
      const Words some = words_from(spots, u32(block));
      for (u32 lane = 0; lane < kSearchWidth; ++lane) {
        const u32 spot = get(some, lane);
        q[block + lane] = Short(hex_q(spot) << kChunkBits);
        r[block + lane] = Short(hex_r(spot) << kChunkBits);
        owner[block + lane] = Short(spot >> kSeatShift);
      }
    }
  }

  u32 count;
  alignas(32) Short q[kMostSpots];
  alignas(32) Short r[kMostSpots];
  alignas(32) Short owner[kMostSpots];
};

// For each unit, the nearest target with any of the owners that `wanted_by(index)` gives.
template <u32 kVectorBytes, class WantedBy>
FUNCTION void find_nearest(const SpotColumns& units, WantedBy wanted_by, const SpotColumns& targets,
                           u32* found) {
  using Shorts = typename ShortVectors<kVectorBytes>::Signed;
  using Keys = typename ShortVectors<kVectorBytes>::Unsigned;
  constexpr u32 kLanes = kVectorBytes / sizeof(Short);
  for (std::size_t block = 0; block < units.count; block += kLanes) {
    Short owners[kLanes];
    for (u32 lane = 0; lane < kLanes; ++lane) {
      owners[lane] = wanted_by(block + lane);
      found[block + lane] = kNothingFound;
    }
    Shorts q, r, wanted;
    std::memcpy(&q, &units.q[block], sizeof(q));
    std::memcpy(&r, &units.r[block], sizeof(r));
    std::memcpy(&wanted, owners, sizeof(wanted));
    for (u32 first = 0; first < targets.count; first += kChunk) {
      Keys best = ~Keys{};
      Keys index{};
      const auto meet = [&](std::size_t target) {
        const Shorts east = targets.q[target] - q;
        const Shorts north = r - targets.r[target];
        const Shorts most = east > north ? east : north;
        const Shorts least = east < north ? east : north;
        // Unsigned, since it can overflow between a spot and padding.
        const Keys distance = Keys(most > 0 ? most : Shorts{}) - Keys(least < 0 ? least : Shorts{});
        const Keys key = distance | index | Keys((wanted & targets.owner[target]) == 0);
        best = key < best ? key : best;
        index += 1;
      };
      // Two at a time, which makes the loop's end easier to predict. Padding has no owner.
      for (std::size_t target = first; target < min(first + kChunk, targets.count); target += 2) {
        meet(target);
        meet(target + 1);
      }
      std::uint16_t keys[kLanes];
      std::memcpy(keys, &best, sizeof(keys));
      for (u32 lane = 0; lane < kLanes; ++lane) {
        const u32 key = keys[lane];
        const u32 packed = (key >> kChunkBits << kDistanceShift) | (first + key % kChunk);
        found[block + lane] = min(found[block + lane], packed | all_ones_if(key == 0xFFFFu));
      }
    }
  }
}

// What `nearest_enemy` gives for each unit.
template <u32 kVectorBytes>
FUNCTION void find_nearest_enemies(const SpotColumns& units, u32* found) {
  const auto enemies = [&](std::size_t index) {
    return Short(~units.owner[index] & kAnySeat >> kSeatShift);
  };
  find_nearest<kVectorBytes>(units, enemies, units, found);
}

}  // namespace lockstep::kernels
