// Writes a join's pairs. With distinct right keys, a lane takes a left key. Otherwise it takes a
// pair, which balances the load when a key has very many.
#include "algorithms/hash/kernels/join_args.h"
#include "algorithms/hash/kernels/runs.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, GatherPairsArgs args) {
  const u32 lane = global_lane(launch);
  if (load(ConstU32Ptr(args.index.sorted_count.address), 0u) == 0u) {
    if (lane >= args.left_count) return;
    const u32 position = load(args.offsets, lane);
    if (load(args.offsets, lane + 1u) == position) return;
    store(args.left_indices, position, lane);
    store(args.right_indices, position, load(args.places, lane));
  } else if (lane < load(args.offsets, args.left_count)) {
    const u32 left = owner_of(args.offsets, args.left_count, lane);
    const u32 place = load(args.places, left) + lane - load(args.offsets, left);
    store(args.left_indices, lane, left);
    store(args.right_indices, lane, load(ConstU32Ptr(args.index.sorted_indices.address), place));
  }
}

DIALECT_END
