// The seed of the tables' and dedup's hashes. Input that was made without it cannot be made to
// collide. No result depends on it.
#pragma once

#include <cstdint>

namespace lockstep::hashing {

// Random for each process, unless $LOCKSTEP_HASH_SEED is set. Throws if that is not a number.
std::uint64_t process_seed();

// The part of it that `hash_key` takes.
inline std::uint32_t key_seed() { return static_cast<std::uint32_t>(process_seed() >> 32); }

}  // namespace lockstep::hashing
