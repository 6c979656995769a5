// Appends each first occurrence to the entries and to the results, at the offsets that the scan of
// the weights gives, and points its slot at the new entry.
#include "algorithms/dedup/kernels/dedup_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, CommitLinesArgs args) {
  const u32 line = global_lane(launch);
  if (line >= count_of(args.chunk.lines)) return;
  const u64 before = line == 0u ? 0ul : load(args.weights_through, line - 1u);
  const u64 through = load(args.weights_through, line);
  if (through == before) return;

  const u32 rank = u32(before >> 32);
  store(args.results, rank, u32(through));
  store(args.results, args.chunk.lines.bound + rank, load(args.chunk.starts, line));

  const u32 entry = load(args.table.entry_count, 0u) + rank;
  const u64 address = args.stored_at + u64(u32(before));
  store(args.entries, entry,
        u32x4(u32(address), u32(address >> 32), load(args.chunk.sizes, line),
              load(args.hashes, line)));
  store(args.table.slots, load(args.line_slots, line), entry + 1u);
}

DIALECT_END
