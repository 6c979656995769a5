// Finds the bin that holds a row's k-th key, and computes each strip's output offsets.
#include "algorithms/top_k/kernels/row_state.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// The last bin whose exclusive prefix count is below `needed`.
FUNCTION u32 find_bin(U32Ptr histogram, u32 needed) {
  u32 bins_reached = 0u;
  UNROLL
  for (u32 first = 0u; first < kBins; first += kGroupSize) {
    if (load(histogram, first + group_lane()) < needed) ++bins_reached;
  }
  return group_sum(bins_reached).total - 1u;
}

struct Split {
  u32 winners;
  u32 ties;
};

// An exclusive scan of the strips' winner and tie counts, stored in their histograms. Returns the
// totals.
FUNCTION Split scan_strips(Selection selection, u32 row, u32 strips, u32 bin) {
  Split total;
  total.winners = 0u;
  total.ties = 0u;
  for (u32 first = 0u; first < strips; first += kGroupSize) {
    const u32 strip = first + group_lane();
    const U32Ptr histogram =
        histogram_at(selection.strip_histograms.address, row * selection.strips + strip);
    const u32 own_winners = strip < strips ? load(histogram, bin) : 0u;
    const u32 own_ties = strip < strips ? load(histogram, bin + 1u) - own_winners : 0u;
    const GroupSum winners = group_sum(own_winners);
    const GroupSum ties = group_sum(own_ties);
    if (strip < strips) {
      store(histogram, kWinnersBeforeWord, total.winners + winners.before);
      store(histogram, kTiesBeforeWord, total.ties + ties.before);
    }
    total.winners += winners.total;
    total.ties += ties.total;
  }
  return total;
}

FUNCTION RowState advance(ChooseBinArgs args, u32 row, RowState before, u32 needed) {
  const Selection selection = args.selection;
  const u32 bin = find_bin(histogram_at(args.row_histograms.address, row), needed);
  const Split split =
      scan_strips(selection, row, source_of(selection, row, before.candidates).strips, bin);

  RowState state = before;
  state.threshold = (first_bin(before, selection.shift) + u64(bin)) << selection.shift;
  state.taken_before = before.taken;
  state.candidates_before = before.candidates;
  state.action = kMoveNothing;
  if (selection.shift == 0u || split.winners + split.ties == needed) {
    state.action = kFillWithTies;
  } else if (before.candidates == 0u && split.ties <= selection.candidate_capacity) {
    state.action = kSetTiesAside;
    state.candidates = split.ties;
  }
  if (state.action != kMoveNothing) state.taken += split.winners;
  return state;
}

FUNCTION void kernel_main(Launch launch, ChooseBinArgs args) {
  const u32 row = launch.group;
  const u32 wanted = min(args.selection.k, count_of(args.selection.row_length));
  RowState state = fetch_state(args.selection.states, row);
  if (state.action >= kFillWithTies || wanted == 0u) {
    state.action = kRowDone;
  } else {
    state = advance(args, row, state, wanted - state.taken);
  }
  if (group_lane() != 0u) return;
  store_state(args.selection.states, row, state);
  if (row == 0u) store(args.result_count, 0u, launch.group_count * wanted);
}

DIALECT_END
