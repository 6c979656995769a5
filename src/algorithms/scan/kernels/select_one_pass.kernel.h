// Stream compaction that looks back for its output position. It reads each flag once, and only the
// items that are flagged.
#include "algorithms/scan/kernels/look_back.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

const u32 kLaneFlags = kOnePassTileFlags / kGroupSize;

// The flagged items' positions in the tile, in order, padded against bank conflicts.
SHARED_ARRAY(u32, sh_flagged, kOnePassTileFlags + kOnePassTileFlags / 32u);

FUNCTION u32 flagged_slot(u32 rank) { return rank + rank / 32u; }

// Bit i is set if byte i is not zero. The product gathers the four bytes' top bits.
FUNCTION u32 nonzero_bytes(u32 word) {
  const u32 top_bits = (((word & 0x7F7F7F7Fu) + 0x7F7F7F7Fu) | word) & 0x80808080u;
  return (top_bits * 0x00204081u) >> 28;
}

// A bit for each of this lane's 16 consecutive flags.
FUNCTION u32 load_flag_bits(ConstU32x4Ptr flags, u32 tile, u32 count) {
  const u32 run = tile * kGroupSize + group_lane();
  if (run * kLaneFlags >= count) return 0u;
  const u32x4 words = load(flags, run);
  const u32 bits = nonzero_bytes(words.x) | nonzero_bytes(words.y) << 4 |
                   nonzero_bytes(words.z) << 8 | nonzero_bytes(words.w) << 12;
  return bits & ((1u << min(count - run * kLaneFlags, kLaneFlags)) - 1u);
}

FUNCTION void list_flagged(u32 bits, u32 first_rank) {
  u32 rank = first_rank;
  UNROLL
  for (u32 i = 0u; i < kLaneFlags; ++i) {
    if ((bits & (1u << i)) != 0u) sh_flagged[flagged_slot(rank++)] = group_lane() * kLaneFlags + i;
  }
  group_barrier();
}

FUNCTION void kernel_main(Launch launch, SelectOnePassArgs args) {
  ScanRule sum;
  sum.flip = 0ul;
  sum.takes_max = 0u;
  sum.inclusive = 0u;
  const u32 count = count_of(args.count);
  const u32 tile = take_tile(launch, args.states);
  const u32 bits = load_flag_bits(args.flags, tile, count);
  const GroupSum flagged = group_sum(popcount(bits));
  LookBack look = start_look_back(launch, args.states, tile, Item(flagged.total));
  list_flagged(bits, flagged.before);

  // Loaded before the look-back, which hides their latency.
  const u32 ranks_left = flagged.total - min(flagged.total, group_lane());
  Item items[kLaneFlags];
  UNROLL
  for (u32 row = 0u; row < kLaneFlags; ++row) {
    items[row] = Item(0);
    if (row * kGroupSize < ranks_left) {
      const u32 position = sh_flagged[flagged_slot(group_lane()) + flagged_slot(row * kGroupSize)];
      items[row] = load(ConstItemPtr(args.items.address), tile * kOnePassTileFlags + position);
    }
  }

  while (meets_silent_tile(look, args.states, sum)) {
    const u32 silent_bits = load_flag_bits(args.flags, look.tiles_left - 1u, count);
    fall_back(look, args.states, sum, Item(popcount(silent_bits)));
  }
  const u32 before = u32(finish_look_back(launch, args.states, sum, tile, Item(flagged.total)));

  const ItemPtr selected =
      ItemPtr(args.selected.address + u64(before + group_lane()) * u64(ITEM_BITS / 8));
  UNROLL
  for (u32 row = 0u; row < kLaneFlags; ++row) {
    if (row * kGroupSize < ranks_left) store(selected, row * kGroupSize, items[row]);
  }
  if (tile + 1u == launch.group_count && group_lane() == 0u) {
    store(args.selected_count, 0u, before + flagged.total);
  }
}

DIALECT_END
