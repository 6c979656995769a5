// The state of one row's radix selection, carried between rounds. It starts as all zeros.
#ifndef LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_ROW_STATE_H
#define LOCKSTEP_ALGORITHMS_TOP_K_KERNELS_ROW_STATE_H

#include "algorithms/top_k/kernels/top_k_args.h"
#include "kernel/work_list.h"

DIALECT_BEGIN

// What filter_keys does in this round. Winners are keys that rank before the chosen bin, and ties
// are keys in it.
const u32 kMoveNothing = 0u;
const u32 kSetTiesAside = 1u;  // Winners go to the output, and ties become the candidates.
const u32 kFillWithTies = 2u;  // Winners go to the output, and the first ties fill it.
const u32 kRowDone = 3u;

struct RowState {
  u64 threshold;   // The lowest rank of the chosen bin.
  u32 taken;       // Winners in the output once the filter has run.
  u32 candidates;  // Ties in the candidate buffer by then. Zero while rounds read the input row.
  u32 action;
  u32 taken_before;  // `taken` and `candidates` at the start of this round.
  u32 candidates_before;
};

FUNCTION void store_state(U32Ptr states, u32 row, RowState state) {
  store_task(states, row,
             u32x4(u32(state.threshold), u32(state.threshold >> 32), state.taken, state.candidates),
             u32x4(state.action, state.taken_before, state.candidates_before, 0u));
}

FUNCTION RowState fetch_state(U32Ptr states, u32 row) {
  const Task task = fetch_task(states, row);
  RowState state;
  state.threshold = u64(task.front.y) << 32 | u64(task.front.x);
  state.taken = task.front.z;
  state.candidates = task.front.w;
  state.action = task.back.x;
  state.taken_before = task.back.y;
  state.candidates_before = task.back.z;
  return state;
}

// The keys that a round reads: the input row, or its compacted candidates.
struct Source {
  u64 array;
  u32 start;
  u32 count;
  u32 strip_length;
  u32 strips;  // The number of strips that are not empty.
};

FUNCTION Source source_of(Selection selection, u32 row, u32 candidates) {
  const bool is_row = candidates == 0u;
  Source source;
  source.array = is_row ? selection.keys.address : selection.candidate_keys.address;
  source.start = row * (is_row ? selection.row_length.bound : selection.candidate_capacity);
  source.count = is_row ? count_of(selection.row_length) : candidates;
  const u32 units = divide_up(max(source.count, 1u), kSelectionStripUnit);
  source.strip_length = divide_up(units, selection.strips) * kSelectionStripUnit;
  source.strips = divide_up(source.count, source.strip_length);
  return source;
}

FUNCTION U32Ptr histogram_at(u64 histograms, u32 index) {
  return U32Ptr(histograms + u64(index) * u64(kHistogramWords * 4u));
}

// The value of `rank >> shift` in this round's first bin.
FUNCTION u64 first_bin(RowState state, u32 shift) {
  return (state.threshold >> shift) & ~u64(kBins - 1u);
}

DIALECT_END

#endif
