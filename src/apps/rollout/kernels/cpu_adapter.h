// What comes before a game's rules when they are compiled for the CPU.
#pragma once

#include <array>
#include <cstring>

#include "kernel/adapters/host.h"

#define TILE_GAMES 1u
#define STATE_POINTER Ptr<StateWord>
#define HAS_STORE_BITS_AS_BYTES

namespace lockstep::kernels {

// Words of a type of their own cannot alias the constants, which then stay in registers across
// stores to a state.
enum class StateWord : u32 {};

FUNCTION u32 load(Ptr<StateWord> p, u32 i) { return u32(p.get()[i]); }
FUNCTION void store(Ptr<StateWord> p, u32 i, u32 v) { p.get()[i] = StateWord(v); }

// Not atomic: one thread plays all of a game.
FUNCTION void atomic_add(Ptr<StateWord> p, u32 i, u32 v) { store(p, i, load(p, i) + v); }
FUNCTION void atomic_max(U32Ptr p, u32 i, u32 v) { store(p, i, max(load(p, i), v)); }

// Eight at a time, of which the last eight may overlap the ones before. `count` is at least 8.
FUNCTION void store_bits_as_bytes(BytePtr p, u32 first, u64 bits, u32 count) {
  static constexpr auto kSpreadBytes = [] {
    std::array<std::array<u8, 8>, 256> table{};
    for (u32 i = 0; i < 256 * 8; ++i) table[i / 8][i % 8] = u8(i / 8 >> i % 8 & 1);
    return table;
  }();
  count = min(count, 64u);
  for (u32 done = 0; done < count; done += 8) {
    const u32 start = min(done, count - 8);
    std::memcpy(p.get() + first + start, &kSpreadBytes[bits >> start & 255], 8);
  }
}

}  // namespace lockstep::kernels

#include "apps/rollout/kernels/match.h"
