// Finds a column's lowest and highest value, or exponent, in one pass. Each workgroup writes the
// two maxima of its tile, and the host takes the largest.
#include "algorithms/columns/kernels/row_batch.h"
#include "algorithms/columns/kernels/states.h"
#include "kernel/wave.h"

DIALECT_BEGIN

SHARED_ARRAY(u64, sh_wave_maxima, 2u * kMaxWavesPerGroup);

FUNCTION u64 wave_maximum(u64 value) {
  for (u32 distance = 1u; distance < wave_size(); distance *= 2u) {
    value = max(value, wave_shuffle_wide(value, wave_lane() ^ distance));
  }
  return value;
}

FUNCTION void kernel_main(Launch launch, FindExtremesArgs args) {
  const u32 type = args.values.type;
  const u32 start = launch.group * kAccumulateTileRows;
  const u32 end = min(start + kAccumulateTileRows, args.rows);
  u64 lowest = u64(0u);
  u64 highest = u64(0u);
  for (u32 first = start + group_lane(); first < end; first += kBatchRows * kGroupSize) {
    const RowBatch batch = load_batch(args.values, true, first, end);
    UNROLL
    for (u32 i = 0u; i < kBatchRows; ++i) {
      if ((batch.valid >> i & 1u) == 0u) continue;
      const u64 word = batch.words[i];
      if (args.of_positions != 0u) {
        const Number number = number_of(word, type);
        if (number.special != 0u || number.magnitude == u64(0u)) continue;
        lowest = u64(max(u32(lowest), ~number.position));
        highest = u64(max(u32(highest), number.position));
      } else {
        lowest = max(lowest, ~ordered_word(word, type, true));
        highest = max(highest, ordered_word(word, type, true));
      }
    }
  }

  lowest = wave_maximum(lowest);
  highest = wave_maximum(highest);
  if (wave_lane() < 2u) {
    sh_wave_maxima[2u * wave_index() + wave_lane()] = wave_lane() == 0u ? lowest : highest;
  }
  group_barrier();
  if (group_lane() >= 2u) return;
  u64 most = u64(0u);
  for (u32 wave = 0u; wave < waves_per_group(); ++wave) {
    most = max(most, u64(sh_wave_maxima[2u * wave + group_lane()]));
  }
  store(args.maxima, 2u * launch.group + group_lane(), most);
}

DIALECT_END
