// Writes the input of the compaction scan: a weight for each first occurrence, and zero for the
// rest.
#include "algorithms/dedup/kernels/dedup_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, WeighLinesArgs args) {
  const u32 line = global_lane(launch);
  if (line >= count_of(args.chunk.lines)) return;
  const u32 size = load(args.chunk.sizes, line);
  const u32 number = load(args.table.entry_count, 0u) + 1u + line;
  const bool is_first =
      size != kDroppedLine && load(args.table.slots, load(args.line_slots, line)) == number;
  store(args.weights, line, is_first ? (1ul << 32) | u64(size + 1u) : 0ul);
}

DIALECT_END
