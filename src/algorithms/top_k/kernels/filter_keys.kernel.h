// Stably compacts one strip's winners (keys before the chosen bin) and ties (keys in it).
#include "algorithms/sort/kernels/tile_keys.h"
#include "algorithms/top_k/kernels/row_state.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

// The destination of the winners or of the ties. Keys that would land at or past `end` are dropped.
struct OutputRange {
  u64 keys;
  u64 indices;
  u32 next;
  u32 end;
};

// Row masks and counts are packed as `ties << 16 | winners`, so that one scan serves both.
const u32 kTieShift = 16u;
const u32 kWinnerMask = (1u << kTieShift) - 1u;

FUNCTION u32 classify_rows(Items ranks, TileShape shape, u32 shift, Item chosen) {
  u32 rows = 0u;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const Item value = ranks.of[row] >> shift;
    if (holds_key(shape, row) && value <= chosen) {
      rows |= (value == chosen ? 1u << kTieShift : 1u) << row;
    }
  }
  return rows;
}

// Appends the keys in the row mask `rows` to `range`, with their original indices. If `indices` is
// null, a key's index is `first_index` plus its position in the tile.
FUNCTION void emit(OutputRange range, u32 before_wave, u32 rows, Items keys, TileShape shape,
                   OptionalPtr indices, u32 first_index) {
  u32 next = range.next + before_wave;
  if (wave_ballot(rows != 0u) == 0ul || next >= range.end) return;
  UNROLL
  for (u32 row = 0u; row < kRows; ++row) {
    const bool chosen = ((rows >> row) & 1u) != 0u;
    const u64 ballot = wave_ballot(chosen);
    const u32 slot = next + count_votes_before(ballot);
    if (chosen && slot < range.end) {
      const u32 index = first_index + index_at(shape, row);
      store(ItemPtr(range.keys), slot, keys.of[row]);
      store(U32Ptr(range.indices), slot, load_or(indices, index, index));
    }
    next += count_votes(ballot);
  }
}

// `start` is the row's offset in the arrays; `first` and `end` are relative to it.
FUNCTION OutputRange output_range(BytePtr keys, U32Ptr indices, u32 start, u32 first, u32 end) {
  OutputRange range;
  range.keys = item_address(keys.address, start);
  range.indices = indices.address + u64(start) * 4ul;
  range.next = first;
  range.end = end;
  return range;
}

FUNCTION void kernel_main(Launch launch, FilterKeysArgs args) {
  const Selection selection = args.selection;
  const u32 row = launch.group / selection.strips;
  const u32 strip = launch.group % selection.strips;
  const RowState state = fetch_state(selection.states, row);
  const Source source = source_of(selection, row, state.candidates_before);
  if (state.action == kMoveNothing || state.action == kRowDone || strip >= source.strips) return;

  const U32Ptr histogram = histogram_at(selection.strip_histograms.address, launch.group);
  const u32 wanted = min(selection.k, count_of(selection.row_length));
  const u32 ties_before = load(histogram, kTiesBeforeWord);
  OutputRange winners =
      output_range(args.top_keys, args.top_indices, row * selection.k,
                   state.taken_before + load(histogram, kWinnersBeforeWord), wanted);
  OutputRange ties = winners;
  ties.next = state.taken + ties_before;
  if (state.action == kSetTiesAside) {
    ties = output_range(selection.candidate_keys, selection.candidate_indices,
                        row * selection.candidate_capacity, ties_before, state.candidates);
  }
  const OptionalPtr indices =
      OptionalPtr(state.candidates_before == 0u
                      ? 0ul
                      : selection.candidate_indices.address + u64(source.start) * 4ul);

  const u32 start = strip * source.strip_length;
  const u32 end = start + min(source.count - start, source.strip_length);
  for (u32 tile_start = start; tile_start < end; tile_start += kTileKeys) {
    const TileShape shape = full_shape(min(end - tile_start, kTileKeys));
    const Items keys = load_keys(source.array, source.start + tile_start, shape, Item(0));
    const u32 rows = classify_rows(ranks_of(keys, selection.order), shape, selection.shift,
                                   Item(state.threshold >> selection.shift));
    const GroupSum sum =
        group_sum(popcount(rows & kWinnerMask) | popcount(rows >> kTieShift) << kTieShift);
    const u32 before_wave = wave_shuffle(sum.before, 0u);
    emit(winners, before_wave & kWinnerMask, rows & kWinnerMask, keys, shape, indices, tile_start);
    emit(ties, before_wave >> kTieShift, rows >> kTieShift, keys, shape, indices, tile_start);
    winners.next += sum.total & kWinnerMask;
    ties.next += sum.total >> kTieShift;
  }
}

DIALECT_END
