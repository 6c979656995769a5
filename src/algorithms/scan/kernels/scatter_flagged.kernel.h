// Stream compaction: writes each flagged item at its rank among the flagged items.
#include "algorithms/scan/kernels/tile_flags.h"
#include "kernel/item.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ScatterFlaggedArgs args) {
  const u32 bits = load_flag_bits(launch, args.flags, count_of(args.count));
  const u32 before_wave = wave_shuffle(group_sum(popcount(bits)).before, 0u);
  u32 row_start = load(args.tile_prefixes, launch.group) + before_wave;

  UNROLL
  for (u32 row = 0u; row < kScanItemsPerLane; ++row) {
    const bool flagged = ((bits >> row) & 1u) != 0u;
    const u64 ballot = wave_ballot(flagged);
    if (flagged) {
      const Item item = load(ConstItemPtr(args.items.address), index_in_row(launch, row));
      store(ItemPtr(args.selected.address), row_start + count_votes_before(ballot), item);
    }
    row_start += count_votes(ballot);
  }
}

DIALECT_END
