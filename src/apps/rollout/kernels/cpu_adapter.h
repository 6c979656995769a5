// What comes before a game's rules when they are compiled for the CPU.
#pragma once

#include "kernel/adapters/host.h"

#define TILE_GAMES 1u
#define STATE_POINTER Ptr<StateWord>

namespace lockstep::kernels {

// Words of a type of their own cannot alias the constants, which then stay in registers across
// stores to a state.
enum class StateWord : u32 {};

FUNCTION u32 load(Ptr<StateWord> p, u32 i) { return u32(p.get()[i]); }
FUNCTION void store(Ptr<StateWord> p, u32 i, u32 v) { p.get()[i] = StateWord(v); }

// Not atomic: one thread plays all of a game.
FUNCTION void atomic_add(Ptr<StateWord> p, u32 i, u32 v) { store(p, i, load(p, i) + v); }
FUNCTION void atomic_max(U32Ptr p, u32 i, u32 v) { store(p, i, max(load(p, i), v)); }

}  // namespace lockstep::kernels

#include "apps/rollout/kernels/match.h"
