// Scans a tile, and looks back for the total of the tiles before it, so the input is read once.
// Items move as 32-bit words, since in place they need atomic accesses.
#include "algorithms/scan/kernels/look_back.h"

DIALECT_BEGIN

const u32 kItemWords = u32(ITEM_BITS) / 32u;
const u32 kTileItems = kOnePassTileWords / kItemWords;
const u32 kLaneItems = kTileItems / kGroupSize;
const u32 kLaneWords = kOnePassTileWords / kGroupSize;

SHARED_ARRAY(u32, sh_words, kOnePassTileWords + kOnePassTileWords / 32u);

// One word of padding every 32 avoids bank conflicts when each lane reads consecutive words. Both
// of these are a lane's own base plus a constant.
FUNCTION u32 striped_slot(u32 row) {
  return group_lane() + group_lane() / 32u + row * (kGroupSize + kGroupSize / 32u);
}
FUNCTION u32 run_slot(u32 item) {
  return group_lane() * kLaneWords + group_lane() * kLaneWords / 32u + item * kItemWords;
}

// `high` is ignored for 32-bit items.
FUNCTION Item item_of(u32 low, u32 high) { return Item(u64(high) << 32 | u64(low)); }

FUNCTION Item run_item(u32 item) {
  return item_of(sh_words[run_slot(item)], sh_words[run_slot(item) + kItemWords - 1u]);
}

FUNCTION void set_run_item(u32 item, Item value) {
  sh_words[run_slot(item)] = u32(value);
  if (kItemWords == 2u) sh_words[run_slot(item) + 1u] = u32(u64(value) >> 32);
}

// With a lane's own word as the base, each row's offset is a constant in the instruction.
FUNCTION U32Ptr tile_words(U32Ptr array, u32 tile, u32 word) {
  return U32Ptr(array.address + u64(tile) * u64(kOnePassTileWords * 4u) + u64(word * 4u));
}

// Puts the flipped items in shared memory, and the identity after them.
FUNCTION void load_tile(ScanOnePassArgs args, u32 tile, u32 words_left) {
  const U32Ptr items = tile_words(args.items, tile, group_lane());
  const u32 flip = u32(args.rule.flip >> (group_lane() % kItemWords * 32u));
  u32 words[kLaneWords];
  UNROLL
  for (u32 row = 0u; row < kLaneWords; ++row) {
    words[row] = row * kGroupSize < words_left ? load(items, row * kGroupSize) : flip;
  }
  UNROLL
  for (u32 row = 0u; row < kLaneWords; ++row) sh_words[striped_slot(row)] = words[row] ^ flip;
  group_barrier();
}

// This lane's part of an earlier tile's total. Such a tile is full.
FUNCTION Item share_of_tile(ScanOnePassArgs args, u32 tile) {
  const U32Ptr items = tile_words(args.items, tile, group_lane() * kItemWords);
  Item share = Item(0);
  UNROLL
  for (u32 row = 0u; row < kLaneItems; ++row) {
    const u32 word = row * kGroupSize * kItemWords;
    const u32 low = atomic_load(items, word);
    const Item item = item_of(low, kItemWords == 2u ? atomic_load(items, word + 1u) : 0u);
    share = combine(args.rule, share, item ^ Item(args.rule.flip));
  }
  return share;
}

// In place, no other workgroup may see a result before it can see the published prefix.
FUNCTION void store_tile(ScanOnePassArgs args, u32 tile, u32 words_left) {
  const U32Ptr results = tile_words(args.results, tile, group_lane());
  if (args.items.address == args.results.address) {
    device_barrier();
    UNROLL
    for (u32 row = 0u; row < kLaneWords; ++row) {
      const u32 word = row * kGroupSize;
      if (word < words_left) atomic_store(results, word, sh_words[striped_slot(row)]);
    }
  } else {
    group_barrier();
    UNROLL
    for (u32 row = 0u; row < kLaneWords; ++row) {
      const u32 word = row * kGroupSize;
      if (word < words_left) store(results, word, sh_words[striped_slot(row)]);
    }
  }
}

FUNCTION void kernel_main(Launch launch, ScanOnePassArgs args) {
  const ScanRule rule = args.rule;
  const u32 count = count_of(args.count);
  const u32 tile = take_tile(launch, args.states);
  const u32 word_count = min(count - tile * kTileItems, kTileItems) * kItemWords;
  const u32 words_left = word_count - min(word_count, group_lane());  // From this lane's first.
  load_tile(args, tile, words_left);

  Item run_total = Item(0);
  UNROLL
  for (u32 i = 0u; i < kLaneItems; ++i) run_total = combine(rule, run_total, run_item(i));
  const Item before_run = group_exclusive_scan(rule, run_total);
  const Item tile_total = group_lane() == 0u ? scanned_total(rule) : Item(0);

  LookBack look = start_look_back(launch, args.states, tile, tile_total);
  while (meets_silent_tile(look, args.states, rule)) {
    fall_back(look, args.states, rule, share_of_tile(args, look.tiles_left - 1u));
  }
  const Item before_tile = finish_look_back(launch, args.states, rule, tile, tile_total);

  Item running = combine(rule, before_tile, before_run);
  UNROLL
  for (u32 i = 0u; i < kLaneItems; ++i) {
    const Item inclusive = combine(rule, running, run_item(i));
    set_run_item(i, (rule.inclusive != 0u ? inclusive : running) ^ Item(rule.flip));
    running = inclusive;
  }
  store_tile(args, tile, words_left);
  if (tile + 1u == launch.group_count && group_lane() == kGroupSize - 1u) {
    store_if_present(args.total, 0u, running ^ Item(rule.flip));
  }
}

DIALECT_END
