// The parts of a map that a scenario leaves to its seed.
#pragma once

#include <span>

#include "apps/rollout/four_x/setup.h"

namespace lockstep::four_x {

// Ragged patches, of each terrain in proportion to its weight.
void scatter_terrain(Map& map, std::span<const u32> weights, u32 seed);

// Evenly round a rectangle a fifth of the way in.
std::vector<Place> spread_starts(const Map& map, u32 seats);

// On a lattice, wherever a founder can walk and no site is near.
void add_sites(Map& map, const Rules& rules, u32 spacing);

// Out of reach of the capitals. Returns false if there is no room.
bool add_lairs(Map& map, const Rules& rules, u32 seats, u32 tier, u32 count, u32 seed);

// The tile and the six around it.
void clear_around(Map& map, Place site, u32 terrain);

// The most sites that `add_sites` can add.
u32 lattice_size(const Map& map, u32 spacing);

// The map that the scenario would have with this seed. It throws if the lairs find no room.
Map make_map(const Setup& setup, u32 seed);

}  // namespace lockstep::four_x
