// Fails the batch unless the offsets start at zero, never decrease, and stay within the keys.
#include "algorithms/sort/kernels/tasks.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, CheckSegmentsArgs args) {
  const u32 segment = global_lane(launch);
  const u32 start = segment_start(args.segments, segment);
  const u32 end = segment_start(args.segments, segment + 1u);
  if ((segment == 0u && start != 0u) || end < start || end > args.key_count) {
    fail(launch, kFailBadSegments);
  }
}

DIALECT_END
