// Copies to the output the tiles of sorted buckets that ended in the spare array. For an argsort
// bucket that never moved, it writes the identity permutation.
#include "algorithms/sort/kernels/task_queue.h"
#include "algorithms/sort/kernels/tasks.h"
#include "algorithms/sort/kernels/tile_keys.h"

DIALECT_BEGIN

// Copies 32-bit words, so that one kernel serves every element width.
FUNCTION void copy_tile(BytePtr from, BytePtr to, Tile tile, u32 element_bytes) {
  const u64 offset = u64(tile.start) * u64(element_bytes);
  const u32 words = tile.count * element_bytes / 4u;
  for (u32 done = 0u; done < words; done += kTileKeys) {
    const TileShape shape = full_shape(min(words - done, kTileKeys));
    store_keys(to.address + offset, done, shape, load_keys(from.address + offset, done, shape, 0u));
  }
}

FUNCTION void return_tile(ReturnTilesArgs args, Tile tile) {
  const SortArrays arrays = args.arrays;
  if (tile.location == kInInput) {
    for (u32 i = tile.start + group_lane(); i < tile.start + tile.count; i += kGroupSize) {
      store(U32Ptr(arrays.output_values.address), i, i - tile.bucket_start);
    }
    return;
  }
  if (keeps_keys(arrays)) copy_tile(arrays.spare_keys, arrays.output_keys, tile, args.key_bytes);
  copy_tile(arrays.spare_values, arrays.output_values, tile, arrays.value_bytes);
}

FUNCTION void kernel_main(Launch launch, ReturnTilesArgs args) {
  for (u32 task = launch.group; task != kNoTask; task = next_task(launch, task)) {
    return_tile(args, fetch_tile(args.tiles, task));
  }
}

DIALECT_END
