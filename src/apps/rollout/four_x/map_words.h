// One map as the game's constants hold it.
#pragma once

#include "apps/rollout/four_x/setup.h"

namespace lockstep::four_x {

// Tiles lie as hexes do, in a parallelogram with a border.
inline u32 map_stride(const Map& map) { return map.width + map.height / 2 + 2; }

// The tiles, where each one's lairs start, the sites' yields, and then the lairs that reach each
// tile. Offsets count from the map's start, so it may lie anywhere.
std::vector<u32> map_words(const Rules& rules, const Map& map);

}  // namespace lockstep::four_x
