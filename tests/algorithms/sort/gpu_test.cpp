// Inputs aimed at the limits inside the GPU's sort and selection. The CPU passes them too.
#include <numeric>

#include "algorithms/sort/gpu_probe.h"
#include "algorithms/sort/inputs.h"
#include "algorithms/sort/kernels/sort_args.h"
#include "algorithms/top_k/kernels/top_k_args.h"

namespace lockstep::testing {
namespace {

using kernels::kGroupSize;
using reference::Indices;
using ::testing::AssertionResult;

template <class Key>
constexpr std::size_t kTile = kernels::kTileBytes / sizeof(Key);
template <class Key>
constexpr std::size_t kStrip = kTile<Key>* kernels::kMinStripTiles;
template <class Key>
constexpr unsigned kTopDigitShift = 8 * sizeof(Key) - kernels::kDigitBits;

Indices counting(std::size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

template <class Key>
AssertionResult sorts_stably(std::vector<Key> keys, const Indices& offsets = {}) {
  const reference::Ordering ordering{.offsets = offsets};
  const Indices order = reference::argsort(keys, ordering);
  const std::vector<Key> expected = reference::reordered(keys, order, ordering);
  Indices values = counting(keys.size());
  const Indices expected_values = reference::reordered(values, order, ordering);
  sort_pairs(test_device(), std::span(keys), std::span(values),
             {.segments = offsets.empty() ? Segments() : Segments::at(offsets)});
  auto same = same_elements(keys, expected);
  return same ? same_elements(values, expected_values) << " in the values" : same;
}

// The top digit of `sizes[i]` of the keys is i, and only the bits of `rest` vary besides.
template <class Key>
std::vector<Key> keys_in_buckets(const std::vector<std::size_t>& sizes, Key rest) {
  std::vector<Key> keys;
  for (std::size_t digit = 0; digit < sizes.size(); ++digit) {
    for (const Key bits : random_values<Key>(sizes[digit], digit)) {
      keys.push_back(static_cast<Key>(digit) << kTopDigitShift<Key> | (bits & rest));
    }
  }
  std::shuffle(keys.begin(), keys.end(), std::mt19937_64(test_seed()));
  return keys;
}

template <class Key>
void check_bucket_limits() {
  constexpr std::size_t kFull = kTile<Key>;
  const std::vector<std::size_t> sizes = {kFull - 1,       1,
                                          kFull,           0,
                                          kFull + 1,       1,
                                          kFull / 2,       kFull / 2,
                                          kFull / 2,       kFull / 2 + 1,
                                          kStrip<Key> - 1, kStrip<Key>,
                                          kStrip<Key> + 1};
  EXPECT_TRUE(sorts_stably(keys_in_buckets<Key>(sizes, 0x70007)));
}

TEST(SortLimits, BucketsAroundALeafAndAStrip) {
  check_bucket_limits<u32>();
  check_bucket_limits<u64>();
}

TEST(SortLimits, LeavesAroundEveryWaveAndPack) {
  Indices offsets = {0};
  for (const u32 limit : {4, 8, 16, 32, 64, 256, 1024, 2048, 3072, 4096}) {
    for (const u32 size : {limit - 1, limit, limit + 1}) {
      offsets.push_back(offsets.back() + size);
      EXPECT_TRUE(sorts_stably(keys_in_buckets<u32>({size}, 0xFF))) << size;
    }
  }
  EXPECT_TRUE(sorts_stably(keys_in_buckets<u64>({offsets.back()}, 0x1F), offsets));
}

TEST(SortLimits, SegmentCountsAroundAWorkgroup) {
  for (const u32 segments : {kGroupSize - 1, kGroupSize, kGroupSize + 1}) {
    Indices offsets = {0};
    for (u32 i = 0; i < segments; ++i) offsets.push_back(offsets.back() + (i + 2) % 4);
    EXPECT_TRUE(sorts_stably(random_values<u32>(offsets.back()), offsets)) << segments;
  }
}

// Which digits vary decides how often a bucket moves, and so where it ends.
TEST(SortLimits, EveryChoiceOfVaryingDigits) {
  for (u32 digits = 0; digits < 16; ++digits) {
    u32 varying = 0;
    for (u32 digit = 0; digit < 4; ++digit) varying |= (digits >> digit & 1) << (8 * digit + 3);
    // Most keys are equal, so that a bucket stays large to the end.
    std::vector<u32> keys = random_values<u32>(kTile<u32> + 500);
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] &= i % 16 == 0 ? varying : 0;
    EXPECT_TRUE(sorts_stably(keys)) << digits;
    Indices order(keys.size());
    argsort(test_device(), std::span(keys), order);
    EXPECT_TRUE(same_elements(order, reference::argsort(keys, {}))) << digits;
  }
}

// Ballots finish such a leaf by comparing neighbours, unless too many share their leading bits.
TEST(SortLimits, WideKeysThatShareTheirLeadingBits) {
  for (const std::size_t run : {2, 7, 8, 9, 10}) {
    std::vector<u64> keys = random_values<u64>(600, run);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      keys[i] = u64{i / run} << 54 | (keys[i] & 0x3000'0000'0001);
    }
    std::shuffle(keys.begin(), keys.end(), std::mt19937_64(test_seed()));
    EXPECT_TRUE(sorts_stably(keys)) << run;
  }
}

template <class Key>
AssertionResult sorts_alone(std::vector<Key> keys) {
  const std::vector<Key> expected = reference::sort(keys, {});
  sort(test_device(), std::span(keys));
  return same_elements(keys, expected);
}

// A cell of `run` keys spans more of the network's blocks as it grows, until LSD passes take over:
// past 16 keys with values, and past 32 blocks without.
template <class Key>
void check_cells_of(std::size_t run) {
  std::vector<Key> keys = random_values<Key>(kTile<Key> - 3, run);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = Key(i / run) << 14 | keys[i] % 4;
  std::shuffle(keys.begin(), keys.end(), std::mt19937_64(test_seed()));
  EXPECT_TRUE(sorts_alone(keys)) << run;
  if (run <= 17) {
    EXPECT_TRUE(sorts_stably(keys)) << run;
  }
}

TEST(SortLimits, LeafCellsAroundTheirLimits) {
  for (const std::size_t run : {5, 6, 9, 10, 15, 16, 17, 18, 127, 129, 255, 257}) {
    check_cells_of<u32>(run);
    check_cells_of<u64>(run);
  }
}

// Up to some range each value has a cell to itself, and a crowded cell needs no network.
TEST(SortLimits, LeafRangesAroundOneValueACell) {
  for (const u32 range : {1, 1151, 1152, 1153, 2303, 2400}) {
    std::vector<u32> keys = random_values<u32>(kTile<u32>, range);
    for (u32& key : keys) key = 0xFFFF'FFFF - key % 2 * (range - key / 2 % 8 % range);
    EXPECT_TRUE(sorts_alone(keys)) << range;
  }
}

// Within a cell, keys are compared by 27 bits of the leaf's range, or by fewer if it has segments.
TEST(SortLimits, LeafKeysThatNearlyTie) {
  for (const u32 bits : {24, 27, 28, 32}) {
    std::vector<u32> keys = random_values<u32>(600, bits);
    for (std::size_t i = 0; i < keys.size(); i += 2) {
      keys[i] = keys[i] >> (32 - bits) | 1;
      keys[i + 1] = keys[i] - 1;
    }
    EXPECT_TRUE(sorts_stably(keys)) << bits;
    EXPECT_TRUE(sorts_stably(keys, {0, 0, 2, 2, 301, 600, 600})) << bits;
  }
}

// The buffer is long enough for a spare round, so for a bin map and narrow digits, and the count
// keeps it quick.
template <class Key>
AssertionResult sorts_with_a_spare_round(const std::vector<Key>& keys) {
  std::vector<Key> padded = keys;
  padded.resize(kernels::kMinMappedKeys);
  Buffer<Key> on_device(test_device(), padded);
  Buffer<u32> indices(test_device(), padded.size());
  const Buffer<u32> count(test_device(), std::vector{static_cast<u32>(keys.size())});
  Batch batch(test_device());
  argsort(batch, on_device, indices, {.descending = true}, count);
  sort(batch, on_device, {}, count);
  batch.run();
  std::vector<Key> sorted = on_device.read();
  Indices order = indices.read();
  sorted.resize(keys.size());
  order.resize(keys.size());
  auto same = same_bits(sorted, reference::sort(keys, {}));
  return same ? same_elements(order, reference::argsort(keys, {true})) << " in the indices" : same;
}

TEST(SortLimits, BinsFittedToASample) {
  EXPECT_TRUE(sorts_with_a_spare_round(std::vector<float>()));
  EXPECT_TRUE(sorts_with_a_spare_round(keys_of_shape<float>(Shape::Bell, 9000)));

  // The sample takes one key in three, so some seeds leave these outside its window.
  std::mt19937_64 random(test_seed());
  for (int attempt = 0; attempt < 3; ++attempt) {
    std::vector<i32> keys = random_values<i32>(12'000, attempt);
    for (i32& key : keys) key >>= 8;
    keys[random() % keys.size()] = attempt % 2 == 0 ? INT32_MAX : INT32_MIN;
    EXPECT_TRUE(sorts_with_a_spare_round(keys)) << attempt;
  }
}

// The lowest bin is longer than a tile, first guesses its digit wrongly, and then sheds only a few
// keys in each round.
TEST(SortLimits, AFittedBinThatTakesEveryRound) {
  std::vector<u32> keys = random_values<u32>(20 * kTile<u32>);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = i % 19 == 0 ? 0 : 0xC000'0000 | keys[i] >> 7;
  }
  for (u32 bit = 0; bit < 20; ++bit) keys[19 * bit] = 1u << bit;
  EXPECT_TRUE(sorts_with_a_spare_round(keys));
}

// The first digits are narrow, and a bucket that sheds a key in each round then needs them all.
TEST(SortLimits, NarrowDigitsLeaveEnoughRounds) {
  std::vector<u64> keys(kTile<u64> + 100);
  for (u32 bit = 0; bit < 64; ++bit) keys[bit] = u64{1} << bit;
  EXPECT_TRUE(sorts_with_a_spare_round(keys));
  EXPECT_TRUE(sorts_with_a_spare_round(random_values<u32>(3 * kTile<u32>)));
}

TEST(SortLimits, MoreStripsThanTheScanTakesAtOnce) {
  EXPECT_TRUE(sorts_stably(keys_in_buckets<u64>({21 * kStrip<u64>, 0, 20 * kStrip<u64> + 1}, 0)));
}

TEST(SortLimits, ThePlainLsdSortAgrees) {
  if (on_cpu()) GTEST_SKIP() << "the CPU has no kernels";
  const auto check = []<class Key>(const std::vector<Key>& keys) {
    std::vector<Key> sorted = keys;
    Indices values = counting(keys.size());
    sort_by_method(test_device(), sorting::GpuSortMethod::Lsd, sorted, values);
    EXPECT_TRUE(same_elements(sorted, reference::sort(keys, {})));
    EXPECT_TRUE(same_elements(values, reference::argsort(keys, {})));
  };
  // Only the first pass over keys alone may be unstable.
  std::vector<u32> alone = random_values<u32>(kTile<u32> + 1);
  for (u32& key : alone) key >>= 16;
  const std::vector<u32> expected = reference::sort(alone, {});
  sort_by_method(test_device(), sorting::GpuSortMethod::Lsd, alone);
  EXPECT_TRUE(same_elements(alone, expected));

  check(keys_of_shape<u32>(Shape::Uniform, kStrip<u32> + 1));
  check(keys_of_shape<u32>(Shape::Narrow, kTile<u32> + 1));
  check(keys_of_shape<u64>(Shape::EveryMagnitude, 2 * kTile<u64> + 1));
}

template <class Key>
AssertionResult selects(const std::vector<Key>& keys, std::size_t k, std::size_t row_length) {
  const reference::Ordering ordering{.descending = true,
                                     .offsets = reference::row_offsets(keys.size(), row_length)};
  const Indices order = reference::argsort(keys, ordering);
  const auto top = top_k(test_device(), std::span(keys), k, {.row_length = row_length});
  auto same = same_elements(top.indices, reference::leading(order, row_length, k));
  if (!same) return same << " in the indices";
  return same_elements(
      top.keys, reference::leading(reference::reordered(keys, order, ordering), row_length, k));
}

TEST(TopKLimits, RowsAroundATileAndAStrip) {
  for (const std::size_t limit : {kTile<u32>, std::size_t{kernels::kSelectionStripUnit}}) {
    for (const std::size_t length : {limit - 1, limit, limit + 1}) {
      EXPECT_TRUE(selects(keys_of_shape<u32>(Shape::Narrow, 2 * length), 70, length)) << length;
    }
  }
}

TEST(TopKLimits, KAroundALeafAndHalfTheRow) {
  constexpr std::size_t kLength = 2 * kTile<u64> + 10;
  const auto keys = keys_of_shape<u64>(Shape::Narrow, 2 * kLength);
  for (const std::size_t k : {kTile<u64>, kTile<u64> + 1, kLength / 2, kLength / 2 + 1}) {
    EXPECT_TRUE(selects(keys, k, kLength)) << k;
  }
}

// Ties are set aside once they are a quarter of the row, which here is more than one strip.
TEST(TopKLimits, TiesAroundTheCandidatesCapacity) {
  constexpr std::size_t kCapacity = kernels::kSelectionStripUnit + 100;
  for (const std::size_t ties : {kCapacity, kCapacity + 1}) {
    const auto keys = keys_in_buckets<u32>({4 * kCapacity - ties - 5, ties, 5}, 0x1FF);
    EXPECT_TRUE(selects(keys, 300, keys.size())) << ties;
  }
}

TEST(TopKLimits, ACountOnTheDeviceBelowK) {
  const auto keys = random_values<u32>(3 * kTile<u32>);
  const Buffer<u32> on_device(test_device(), keys);
  for (const u32 count : {0u, 7u, 5000u}) {
    const Buffer<u32> used(test_device(), std::vector{count});
    Buffer<u32> top(test_device(), Indices(10, 1));
    Buffer<u32> indices(test_device(), 10);
    Buffer<u32> found(test_device(), 1);
    Batch batch(test_device());
    top_k(batch, on_device, 10, top, indices, found, {}, used);
    batch.run();
    Indices expected = reference::sort(Indices(keys.begin(), keys.begin() + count), {true});
    expected.resize(10, 1);
    EXPECT_EQ(top.read(), expected);
    EXPECT_EQ(found.read()[0], std::min(count, 10u));
  }
}

}  // namespace
}  // namespace lockstep::testing
