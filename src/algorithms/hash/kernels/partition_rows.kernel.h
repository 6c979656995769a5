// Splits each part into several by hash. A workgroup orders a tile of rows in shared memory, and
// appends one run to each new part. Rows carry their numbers, so their order does not matter.
#include "algorithms/hash/kernels/parts.h"

DIALECT_BEGIN

const u32 kNowhere = 0xFFFFFFFFu;

SHARED_ARRAY(u32, sh_bins, kMaxFanOut);  // Each bin's rows in the tile; then where they start.
SHARED_ARRAY(u32, sh_part_offsets, kMaxFanOut);
SHARED_ARRAY(u32, sh_tile, kPartitionTileRows);

// One word of each of the tile's rows.
struct Column {
  ConstU32Ptr words;
  u32 stride;
};

// The update's own rows have no column of numbers.
FUNCTION Column source_column(PartitionRowsArgs args, u32 part, u32 first, u32 index) {
  const u32 key_words = args.update.table.key_words;
  Column column;
  u64 address = part_column(args.from, part, index).address;
  column.stride = 1u;
  if (args.from.count == 1u) {
    address = index < key_words ? args.update.rows.keys.address + u64(4u * index)
                                : args.update.rows.values.address + u64(4u * (index - key_words));
    column.stride = index < key_words ? key_words : args.update.given_value_words;
  }
  column.words = ConstU32Ptr(address + 4ul * u64(first * column.stride));
  return column;
}

FUNCTION u32 tile_row(u32 i) { return i * kGroupSize + group_lane(); }

// Turns the bins' sizes into their starts, and reserves room for them in the new parts.
FUNCTION void reserve_runs(PartitionRowsArgs args, u32 first_part) {
  const u32 size = sh_bins[group_lane()];
  const u32 offset = size != 0u ? atomic_add(args.to.words, first_part + group_lane(), size) : 0u;
  if (offset + size > args.to.capacity) atomic_store(args.update.counters, kOverflowWord, 1u);
  sh_part_offsets[group_lane()] = offset;
  sh_bins[group_lane()] = group_sum(size).before;
}

FUNCTION void kernel_main(Launch launch, PartitionRowsArgs args) {
  const MapUpdate update = args.update;
  check_row_count(launch, update);
  const bool is_first_pass = args.from.count == 1u;
  const u32 tiles_per_part = launch.group_count / args.from.count;
  const u32 part = launch.group / tiles_per_part;
  const u32 first = launch.group % tiles_per_part * kPartitionTileRows;
  const u32 size = is_first_pass
                       ? count_of(update.rows.count)
                       : min(load(ConstU32Ptr(args.from.words.address), part), args.from.capacity);
  if (first >= size) return;
  const u32 rows = min(size - first, kPartitionTileRows);
  const u32 first_part = part * (args.to.count / args.from.count);

  sh_bins[group_lane()] = 0u;
  group_barrier();
  u32 words[kPartitionRowsPerLane];
  u32 places[kPartitionRowsPerLane];  // `bin << 16 | rank in it`; then the place in `sh_tile`.
  const Column lows = source_column(args, part, first, 0u);
  const Column highs = source_column(args, part, first, update.table.key_words - 1u);
  UNROLL
  for (u32 i = 0u; i < kPartitionRowsPerLane; ++i) {
    const u32 index = min(tile_row(i), rows - 1u) * lows.stride;
    words[i] = load(lows.words, index);
    places[i] = update.table.key_words == 2u ? load(highs.words, index) : 0u;
  }
  UNROLL
  for (u32 i = 0u; i < kPartitionRowsPerLane; ++i) {
    const u32 hash = hash_key(u64(words[i]) | (u64(places[i]) << 32), update.table.seed);
    const u32 bin = home_of(hash, args.to.count) - first_part;
    if (tile_row(i) < rows) places[i] = (bin << 16) | shared_atomic_add(sh_bins[bin], 1u);
  }
  group_barrier();
  reserve_runs(args, first_part);
  group_barrier();

  UNROLL
  for (u32 i = 0u; i < kPartitionRowsPerLane; ++i) {
    if (tile_row(i) < rows) {
      const u32 bin = places[i] >> 16;
      const u32 rank = places[i] & 0xFFFFu;
      const u32 offset = sh_part_offsets[bin] + rank;
      places[i] = sh_bins[bin] + rank;
      sh_tile[places[i]] = offset < args.to.capacity ? bin * args.to.capacity + offset : kNowhere;
    } else {
      places[i] = tile_row(i);
      sh_tile[places[i]] = kNowhere;
    }
  }
  group_barrier();
  u32 targets[kPartitionRowsPerLane];
  UNROLL
  for (u32 i = 0u; i < kPartitionRowsPerLane; ++i) targets[i] = sh_tile[tile_row(i)];

  for (u32 column = 0u; column < part_columns(update); ++column) {
    if (is_first_pass && column == number_column(update)) {
      UNROLL
      for (u32 i = 0u; i < kPartitionRowsPerLane; ++i) {
        words[i] = number_of_row(update, first + tile_row(i));
      }
    } else if (column != 0u) {
      const Column source = source_column(args, part, first, column);
      UNROLL
      for (u32 i = 0u; i < kPartitionRowsPerLane; ++i) {
        words[i] = load(source.words, min(tile_row(i), rows - 1u) * source.stride);
      }
    }
    group_barrier();
    UNROLL
    for (u32 i = 0u; i < kPartitionRowsPerLane; ++i) sh_tile[places[i]] = words[i];
    group_barrier();
    const U32Ptr target = part_column(args.to, first_part, column);
    UNROLL
    for (u32 i = 0u; i < kPartitionRowsPerLane; ++i) {
      if (targets[i] != kNowhere) store(target, targets[i], u32(sh_tile[tile_row(i)]));
    }
  }
}

DIALECT_END
