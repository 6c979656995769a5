// Samples 32-bit keys, with one workgroup, and fits the first partition's bins to them where that
// spreads them far better than their top digit would. Floats are the usual case.
#include "algorithms/sort/kernels/bin_map.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

const u32 kSampleBits = 12u;
const u32 kSamples = 1u << kSampleBits;
const u32 kSamplesPerLane = kSamples / kGroupSize;
const u32 kCellsPerLane = kMapCells / kGroupSize;
const u32 kHalfWindowBits = kMapCellBits - 1u;

// A block of cells with more samples than this is split, which makes about a hundred bins.
const u32 kMaxBinSamples = kSamples / 64u;
// A heavier cell suggests repeated keys, which no bins would spread.
const u32 kMaxCellSamples = kSamples / 16u;
// Two LSD passes cost less than a map for keys that vary in few bits.
const u32 kMinCellShift = 8u;

// First each cell's samples, and then those before it.
SHARED_ARRAY(u32, sh_cell_samples, kMapCells + 1u);
SHARED_ARRAY(u32, sh_digit_samples, kDigitValues);
SHARED_ARRAY(u32, sh_bin_starts, kDigitValues + 1u);

const u32 kInvertedLowest = 0u;
const u32 kHighest = 1u;
const u32 kHeaviestCell = 2u;
const u32 kHeaviestDigit = 3u;
const u32 kMaxima = 4u;
SHARED_ARRAY(u32, sh_maxima, kMaxima);

// The narrowest window of two aligned halves that holds both ranks.
FUNCTION BinMap window_around(u32 lowest, u32 highest) {
  BinMap map;
  map.shift = 0u;
  while ((highest >> kHalfWindowBits >> map.shift) - (lowest >> kHalfWindowBits >> map.shift) >
         1u) {
    ++map.shift;
  }
  map.first_cell = lowest >> kHalfWindowBits >> map.shift << kHalfWindowBits;
  return map;
}

// Takes one key from each of kSamples equal parts, at a place that follows no period.
FUNCTION BinMap count_samples(MapBinsArgs args, u32 count) {
  u32 ranks[kSamplesPerLane];
  u32 lowest = ~0u;
  u32 highest = 0u;
  UNROLL
  for (u32 i = 0u; i < kSamplesPerLane; ++i) {
    const u32 part = i * kGroupSize + group_lane();
    const u32 fraction = part << (32u - kSampleBits) | part * part * 0x9E3779B1u >> kSampleBits;
    ranks[i] = rank_32(load(args.keys, u32(u64(fraction) * u64(count) >> 32)), args.order);
    lowest = min(lowest, ranks[i]);
    highest = max(highest, ranks[i]);
  }
  shared_atomic_max(sh_maxima[kInvertedLowest], ~lowest);
  shared_atomic_max(sh_maxima[kHighest], highest);
  group_barrier();
  const BinMap map = window_around(~u32(sh_maxima[kInvertedLowest]), sh_maxima[kHighest]);
  UNROLL
  for (u32 i = 0u; i < kSamplesPerLane; ++i) {
    shared_atomic_add(sh_cell_samples[map_cell(map, ranks[i])], 1u);
    shared_atomic_add(sh_digit_samples[ranks[i] >> (32u - kDigitBits)], 1u);
  }
  group_barrier();
  shared_atomic_max(sh_maxima[kHeaviestDigit], sh_digit_samples[group_lane()]);
  group_barrier();
  return map;
}

// Scans the cells' samples, and returns whether a map would pay.
FUNCTION bool scan_cells() {
  const u32 first = group_lane() * kCellsPerLane;
  u32 total = 0u;
  u32 heaviest = kMaxBinSamples;
  for (u32 cell = first; cell < first + kCellsPerLane; ++cell) {
    const u32 samples = sh_cell_samples[cell];
    total += samples;
    heaviest = max(heaviest, samples);
  }
  shared_atomic_max(sh_maxima[kHeaviestCell], heaviest);
  u32 before = group_sum(total).before;
  for (u32 cell = first; cell < first + kCellsPerLane; ++cell) {
    const u32 samples = sh_cell_samples[cell];
    sh_cell_samples[cell] = before;
    before += samples;
  }
  if (group_lane() == 0u) sh_cell_samples[kMapCells] = kSamples;
  group_barrier();
  heaviest = sh_maxima[kHeaviestCell];
  return heaviest <= kMaxCellSamples && 2u * heaviest <= sh_maxima[kHeaviestDigit];
}

// A cell starts a bin if the aligned block whose second half it starts is split.
FUNCTION bool starts_bin(u32 cell) {
  if (cell % (kMapCells / 2u) == 0u) return true;
  const u32 reach = 1u << lowest_bit(cell);
  return sh_cell_samples[cell + reach] - sh_cell_samples[cell - reach] > kMaxBinSamples;
}

// Returns false if there are too many bins.
FUNCTION bool write_bins(U32Ptr words, BinMap map) {
  const u32 first = group_lane() * kCellsPerLane;
  u32 starts = 0u;
  for (u32 i = 0u; i < kCellsPerLane; ++i) starts |= starts_bin(first + i) ? 1u << i : 0u;
  const GroupSum bins = group_sum(popcount(starts));
  if (bins.total > kDigitValues) return false;

  u32 bin = bins.before - 1u;
  u32 four_bins = 0u;
  for (u32 i = 0u; i < kCellsPerLane; ++i) {
    if ((starts >> i & 1u) != 0u) {
      ++bin;
      sh_bin_starts[bin] = first + i;
    }
    four_bins = four_bins >> 8 | bin << 24;
    if (i % 4u == 3u) store(words, (first + i) / 4u, four_bins);
  }
  group_barrier();

  const u32 own = group_lane();
  u32 may_vary = ~0u;
  if (own != 0u && own + 1u < bins.total) {
    may_vary = ((sh_bin_starts[own + 1u] - sh_bin_starts[own]) << map.shift) - 1u;
  }
  store(words, kMapBinWords + own, may_vary);
  return true;
}

FUNCTION void kernel_main(Launch launch, MapBinsArgs args) {
  for (u32 cell = group_lane(); cell < kMapCells; cell += kGroupSize) sh_cell_samples[cell] = 0u;
  sh_digit_samples[group_lane()] = 0u;
  if (group_lane() < kMaxima) sh_maxima[group_lane()] = 0u;
  group_barrier();

  const BinMap map = count_samples(args, count_of(args.count));
  const bool is_skewed = sh_maxima[kHeaviestDigit] >= 2u * kMaxBinSamples;
  bool is_used = is_skewed && map.shift >= kMinCellShift;
  if (is_used) is_used = scan_cells();
  if (is_used) is_used = write_bins(args.bin_map, map);
  if (global_lane(launch) != 0u) return;
  store(args.bin_map, kMapHeaderWord, is_used ? header_of(map) : 0u);
  store(args.bin_map, kMapSkewWord, is_skewed ? 1u : 0u);
}

DIALECT_END
