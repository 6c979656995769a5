// Starts a sort: each long segment becomes a bucket, and the short ones are packed into leaves.
#include "algorithms/sort/kernels/emit_tasks.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ListSegmentsArgs args) {
  if (exceeds_bound(args.keys)) fail(launch, kFailCountTooLarge);
  const u32 key_count = count_of(args.keys);
  const u32 segment = global_lane(launch);

  Run run;
  run.start = min(segment_start(args.segments, segment), key_count);
  run.count = min(segment_start(args.segments, segment + 1u), key_count) - run.start;
  run.location = args.location;
  run.unsorted = ~0ul >> (64u - args.bit_count);
  run.may_partition = args.may_partition != 0u;
  run.seems_even = load_or(args.bin_map, kMapSkewWord, 0u) == 0u;
  emit_bucket(launch, args.lists, run);
  emit_leaves(launch, args.lists, run, true);
}

DIALECT_END
