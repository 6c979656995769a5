// Writes a tile that is sorted by digit to its bucket's other array.
#ifndef LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_SCATTER_H
#define LOCKSTEP_ALGORITHMS_SORT_KERNELS_TILE_SCATTER_H

#include "algorithms/sort/kernels/tasks.h"
#include "algorithms/sort/kernels/tile_exchange.h"

DIALECT_BEGIN

// For each digit, the offset from a key's position in the sorted tile to its global destination.
SHARED_ARRAY(u32, sh_digit_offsets, kDigitValues);

// The tile's keys whose digit is `group_lane()`.
struct DigitRun {
  u32 count;
  u32 destination;  // The digit's start in the bucket, plus its counts in earlier tiles.
};

FUNCTION DigitRun own_digit_run(ScatterTilesArgs args, Tile tile, u32 task) {
  const u32 digit = group_lane();
  const u32 word = load(args.tile_rows, task * kDigitValues + digit);
  u32 in_earlier_strips = 0u;
  if (tile.strip != tile.first_strip) {
    in_earlier_strips = load(args.strip_rows, tile.strip * kDigitValues + digit);
  }
  DigitRun run;
  run.count = word % (1u << kTileCountBits);
  run.destination = load(args.strip_rows, tile.first_strip * kDigitValues + digit) +
                    in_earlier_strips + (word >> kTileCountBits);
  return run;
}

FUNCTION Words destinations_of(Words digits, TileShape shape) {
  Words destinations;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    destinations.of[row] = sh_digit_offsets[digits.of[row]] + index_at(shape, row);
  }
  return destinations;
}

// Two 16-bit positions per register, because register pressure peaks while the values are loaded.
struct PackedPositions {
  u32 of_pair[kRows / 2u];
};

FUNCTION PackedPositions pack_positions(Words positions) {
  PackedPositions packed;
  UNROLL
  for (u32 pair = 0u; pair < kRows / 2u; ++pair) {
    packed.of_pair[pair] = positions.of[2u * pair] + (positions.of[2u * pair + 1u] << 16);
  }
  return packed;
}

FUNCTION Words unpack_positions(PackedPositions packed) {
  Words positions;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    positions.of[row] = (packed.of_pair[row / 2u] >> (row % 2u * 16u)) & 0xFFFFu;
  }
  return positions;
}

FUNCTION Values values_of(SortArrays arrays, Tile tile, TileShape shape) {
  if (tile.location != kInInput) {
    return load_values(values_in(arrays, tile.location), arrays.value_bytes, tile.start, shape);
  }
  Values indices = zero_values();
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    indices.low.of[row] = tile.start - tile.bucket_start + index_at(shape, row);
  }
  return indices;
}

FUNCTION void scatter_keys(SortArrays arrays, Tile tile, Items keys, Words destinations) {
  const ItemPtr to = ItemPtr(keys_in(arrays, next_location(tile.location)));
  const TileShape shape = full_shape(tile.count);
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    if (holds_key(shape, row)) store(to, destinations.of[row], keys.of[row]);
  }
}

// `loaded` is the shape in which the keys were loaded, and so that of their positions.
FUNCTION void scatter_values(SortArrays arrays, Tile tile, TileShape loaded,
                             PackedPositions positions, Words destinations) {
  const TileShape shape = full_shape(tile.count);
  Values values = values_of(arrays, tile, loaded);
  exchange_values(values, arrays.value_bytes, shape, unpack_positions(positions),
                  own_indices(shape));
  store_values(values_in(arrays, next_location(tile.location)), arrays.value_bytes, destinations,
               shape, values);
}

DIALECT_END

#endif
