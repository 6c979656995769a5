// Builds one strip's cumulative histogram over the next digit of the ranks that match the prefix
// chosen in earlier rounds.
#include "algorithms/sort/kernels/tile_keys.h"
#include "algorithms/top_k/kernels/row_state.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

const u32 kBinsPerLane = kBins / kGroupSize;

SHARED_ARRAY(u32, sh_bins, kBins + kBins / 32u);

// One word of padding every 32 avoids bank conflicts when each lane reads consecutive bins.
FUNCTION u32 bin_slot(u32 bin) { return bin + bin / 32u; }

// Adds a tile to the histogram. Returns how many of this lane's keys rank below the first bin.
FUNCTION u32 count_tile(Items ranks, TileShape shape, u32 shift, Item first) {
  u32 ahead = 0u;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const Item value = ranks.of[row] >> shift;
    if (holds_key(shape, row) && value < first) ++ahead;
    if (holds_key(shape, row) && (value ^ first) < Item(kBins)) {
      shared_atomic_add(sh_bins[bin_slot(u32(value ^ first))], 1u);
    }
  }
  return ahead;
}

// An in-place exclusive scan of the bins, starting from `ahead`. Returns the total.
FUNCTION u32 scan_bins(u32 ahead) {
  const u32 own_first = group_lane() * kBinsPerLane;
  u32 own_total = 0u;
  UNROLL
  for (u32 i = 0u; i < kBinsPerLane; ++i) own_total += sh_bins[bin_slot(own_first + i)];
  const GroupSum sum = group_sum(own_total);
  u32 before = ahead + sum.before;
  UNROLL
  for (u32 i = 0u; i < kBinsPerLane; ++i) {
    const u32 count = sh_bins[bin_slot(own_first + i)];
    sh_bins[bin_slot(own_first + i)] = before;
    before += count;
  }
  group_barrier();
  return ahead + sum.total;
}

FUNCTION void report(Launch launch, CountBinsArgs args, u32 bin, u32 before) {
  store(histogram_at(args.selection.strip_histograms.address, launch.group), bin, before);
  if (is_present(args.row_histograms) && before != 0u) {
    atomic_add(histogram_at(args.row_histograms.address, launch.group / args.selection.strips), bin,
               before);
  }
}

FUNCTION void kernel_main(Launch launch, CountBinsArgs args) {
  const Selection selection = args.selection;
  if (launch.group == 0u && exceeds_bound(selection.row_length)) fail(launch, kFailCountTooLarge);
  UNROLL
  for (u32 i = 0u; i < kBinsPerLane; ++i) sh_bins[bin_slot(i * kGroupSize + group_lane())] = 0u;
  const u32 row = launch.group / selection.strips;
  const u32 strip = launch.group % selection.strips;
  const RowState state = fetch_state(selection.states, row);
  const Source source = source_of(selection, row, state.candidates);
  if (state.action >= kFillWithTies || strip >= source.strips) return;

  const u32 start = strip * source.strip_length;
  const u32 end = start + min(source.count - start, source.strip_length);
  u32 own_ahead = 0u;
  for (u32 tile_start = start; tile_start < end; tile_start += kTileKeys) {
    const TileShape shape = full_shape(min(end - tile_start, kTileKeys));
    const Items keys = load_keys(source.array, source.start + tile_start, shape, Item(0));
    own_ahead += count_tile(ranks_of(keys, selection.order), shape, selection.shift,
                            Item(first_bin(state, selection.shift)));
  }

  const u32 before_end = scan_bins(group_sum(own_ahead).total);
  UNROLL
  for (u32 i = 0u; i < kBinsPerLane; ++i) {
    const u32 bin = i * kGroupSize + group_lane();
    report(launch, args, bin, sh_bins[bin_slot(bin)]);
  }
  if (group_lane() == 0u) report(launch, args, kBins, before_end);
}

DIALECT_END
