#include <rapidcheck.h>

#include "algorithms/sort/cpu/buckets.h"
#include "algorithms/sort/inputs.h"

namespace lockstep::testing {
namespace {

using reference::Indices;

template <class Key>
::testing::AssertionResult tops_match(const std::vector<Key>& keys,
                                      const std::vector<std::size_t>& ks,
                                      const TopKOptions& options = {},
                                      const Device& device = test_device()) {
  const std::size_t length = options.row_length.value_or(keys.size());
  const reference::Ordering ordering{.descending = !options.smallest,
                                     .offsets = reference::row_offsets(keys.size(), length)};
  const Indices order = reference::argsort(keys, ordering);
  const std::vector<Key> sorted = reference::reordered(keys, order, ordering);
  for (const std::size_t k : ks) {
    const TopK<Key> top = top_k(device, std::span(keys), k, options);
    auto same = same_elements(top.indices, reference::leading(order, length, k));
    if (same) same = same_bits(top.keys, reference::leading(sorted, length, k));
    if (!same) {
      return same << ", for the top " << k << " of " << keys.size() << " keys of type "
                  << typeid(Key).name() << " in rows of " << length;
    }
  }
  return ::testing::AssertionSuccess();
}

TEST(TopK, RanksNanLargest) {
  const std::vector<float> keys = {-1, -std::numeric_limits<float>::quiet_NaN(), 2};
  const TopK<float> top = top_k(test_device(), std::span(keys), 1);
  EXPECT_TRUE(same_bits(top.keys, {keys[1]}));
  EXPECT_EQ(top.indices, Indices{1});
  EXPECT_EQ(top_k(test_device(), std::span(keys), 3, {.smallest = true}).indices,
            (Indices{0, 2, 1}));
}

TEST(TopK, GivesTiesAcrossKToTheLowerIndex) {
  const std::vector<double> keys = {-0.0, 7, 0.0, -3, -0.0, 7};
  EXPECT_EQ(top_k(test_device(), std::span(keys), 4).indices, (Indices{1, 5, 0, 2}));
  EXPECT_EQ(top_k(test_device(), std::span(keys), 2, {.smallest = true}).indices, (Indices{3, 0}));
}

TEST(TopK, FindsRareZerosAndNansOfBothSignsInALongRow) {
  const auto check = []<class Key>(Key) {
    using Limits = std::numeric_limits<Key>;
    for (const Key rare : {Key{0}, Limits::quiet_NaN(), Limits::infinity()}) {
      for (const bool smallest : {false, true}) {
        std::vector<Key> keys(scaled(50'000, 2000), smallest ? 1 : -1);
        for (std::size_t i = 0; i < keys.size(); i += 67) keys[i] = i % 3 == 0 ? rare : -rare;
        EXPECT_TRUE(tops_match(keys, {20}, {smallest})) << rare << ' ' << smallest;
      }
    }
  };
  check(float{});
  check(double{});
}

TEST(TopK, TakesAnyK) {
  for (const std::size_t size : {0, 1, 2, 65, 257, 2047, 2048, 4097}) {
    EXPECT_TRUE(tops_match(random_values<std::int32_t>(size),
                           {0, 1, 2, size / 2, size - 1, size, size + 1, SIZE_MAX}));
  }
}

TEST(TopK, MatchesTheReferenceForEveryTypeAndDirection) {
  for_each_key_type([]<class Key>(Key) {
    for (const bool smallest : {false, true}) {
      for (const Shape shape : {Shape::Uniform, Shape::Extremes}) {
        EXPECT_TRUE(tops_match(keys_of_shape<Key>(shape, 5001), {10, 3000}, {smallest}));
      }
    }
  });
}

TEST(TopK, MatchesTheReferenceForEveryShape) {
  const std::size_t size = scaled(200'001, 12'001);
  for (const Shape shape : kShapes) {
    EXPECT_TRUE(tops_match(keys_of_shape<float>(shape, size), {1, 1000, size / 40, size / 2}))
        << static_cast<int>(shape);
    EXPECT_TRUE(tops_match(keys_of_shape<std::uint64_t>(shape, size), {100}, {.smallest = true}))
        << static_cast<int>(shape);
  }
}

TEST(TopK, MatchesTheReferenceInEachRow) {
  const std::pair<std::size_t, std::size_t> matrices[] = {{0, 5},
                                                          {0, 0},
                                                          {50, 1},
                                                          {scaled(70'000, 300), 3},
                                                          {scaled(100, 5), 3001},
                                                          {3, scaled(140'001, 9001)}};
  for (const auto& [rows, length] : matrices) {
    EXPECT_TRUE(tops_match(keys_of_shape<float>(Shape::Bell, rows * length), {1, 2, 50, length + 1},
                           {.row_length = length}));
    EXPECT_TRUE(tops_match(keys_of_shape<std::int64_t>(Shape::FewValues, rows * length), {20},
                           {.smallest = true, .row_length = length}));
  }
}

TEST(TopK, MatchesTheReferenceInShortRowsOfEveryShape) {
  // Teams of one lane, of a size that leaves lanes over, of a wave or so, and of the workgroup.
  const std::pair<std::size_t, std::size_t> lengths_and_ks[] = {
      {13, 2}, {16, 16}, {45, 5}, {256, 8}, {1100, 130}, {4096, 1024}};
  for (std::size_t i = 0; i < kShapes.size(); ++i) {
    for (std::size_t step = 0; step < scaled(6, 2); ++step) {
      const auto [length, k] = lengths_and_ks[(i + 3 * step + step / 2) % 6];
      const std::size_t size = (scaled(40'000, 4500) / length + 1) * length;
      EXPECT_TRUE(i % 2 == 0
                      ? tops_match(keys_of_shape<float>(kShapes[i], size), {k}, {false, length})
                      : tops_match(keys_of_shape<u64>(kShapes[i], size), {k}, {true, length}))
          << i;
    }
  }
}

// Blocks' minima say least where every block has one good key, or where the best share few blocks.
TEST(TopK, MatchesTheReferenceWhereverTheBestKeysLie) {
  const std::size_t length = scaled(1'000'003, 45'001);
  for (const std::size_t spacing : {1, 16, 257}) {
    std::vector<std::int32_t> keys(2 * length);
    for (std::size_t i = 0; i < length / 300; ++i) {
      keys[i * spacing] = static_cast<std::int32_t>(1 + i / 3);
      keys[keys.size() - 1 - i * spacing] = 1;
    }
    EXPECT_TRUE(tops_match(keys, {100}, {.row_length = length})) << spacing;
  }
}

// A GPU splits each of a few such rows among several workgroups.
TEST(TopK, MatchesTheReferenceInAFewLongRows) {
  constexpr std::size_t kLength = 40'001;
  for (const Shape shape : {Shape::Bell, Shape::Rising, Shape::Equal, Shape::FewValues}) {
    EXPECT_TRUE(
        tops_match(keys_of_shape<float>(shape, 3 * kLength), {64}, {.row_length = kLength}));
  }
  EXPECT_TRUE(tops_match(random_values<std::int64_t>(kLength), {40, 65}));
}

// The levels are planned for the buffer's size, so a short count still descends all of them.
TEST(TopK, TakesAShortCountInALargeBuffer) {
  const Device& device = test_device();
  Buffer<float> keys(device, std::size_t{1} << 23);
  for (const auto& [shape, size, k] : {std::tuple<Shape, u32, u32>{Shape::Bell, 70'001, 1024},
                                       {Shape::FewValues, 70'001, 3},
                                       {Shape::Rising, 0, 3}}) {
    const std::vector<float> used = keys_of_shape<float>(shape, size);
    keys.write(used);
    const Buffer<u32> count(device, Indices{size});
    Buffer<float> top(device, k);
    Buffer<u32> indices(device, k), found(device, 1);
    Batch batch(device);
    top_k(batch, keys, k, top, indices, found, {}, count);
    batch.run();
    Indices actual = indices.read();
    actual.resize(found.read()[0]);
    Indices expected = reference::argsort(used, {.descending = true});
    expected.resize(std::min(k, size));
    EXPECT_TRUE(same_elements(actual, expected)) << k << " of " << size;
  }
}

TEST(TopK, SurvivesKeysThatDeceiveTheSample) {
  // The CPU samples only the largest keys here, so the limit that it guesses lets too few through.
  const auto deceiving = [](std::size_t count, std::size_t samples) {
    Indices keys(count);
    std::iota(keys.begin(), keys.end(), 0);
    for (std::size_t i = 0; i < samples; ++i) {
      keys[sorting::sample_position(i, samples, count)] += 1'000'000;
    }
    return keys;
  };
  EXPECT_TRUE(tops_match(deceiving(8000, 64), {100}));
  if (!on_cpu()) return;
  // Several threads share a long row, and its sample.
  EXPECT_TRUE(tops_match(deceiving(300'000, 2048), {100}, {}, open_test_device({.threads = 4})));
}

TEST(TopK, DoesNotDependOnTheThreadCount) {
  const auto keys = keys_of_shape<std::int32_t>(Shape::Narrow, on_cpu() ? 600'001 : 3000);
  for (const unsigned threads : {1u, 3u, 8u}) {
    EXPECT_TRUE(tops_match(keys, {777}, {}, open_test_device({.threads = threads}))) << threads;
  }
}

TEST(TopK, MatchesTheReferenceOnArbitraryCalls) {
  EXPECT_TRUE(rc::check([] {
    const auto length = *rc::gen::inRange<std::size_t>(1, scaled(9000, 300));
    const auto rows = *rc::gen::inRange<std::size_t>(1, 5);
    const std::size_t k = *rc::gen::inRange<std::size_t>(0, length + 2) >> *rc::gen::inRange(0, 8);
    const Shape shape =
        kShapes[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, kShapes.size()))];
    const auto same = tops_match(keys_of_shape<float>(shape, rows * length), {k},
                                 {*rc::gen::arbitrary<bool>(), length});
    if (!same) RC_FAIL(same.message());
  }));
}

TEST(TopK, RefusesBadCalls) {
  const std::vector<int> keys = {1, 2, 3, 4};
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "4 keys do not make whole rows of 3",
                     [&] { top_k(test_device(), std::span(keys), 1, {.row_length = 3}); }));
  EXPECT_TRUE(throws(Error::Kind::Capacity, "one operation takes", [&] {
    top_k(test_device(), std::span(keys.data(), kMaxCount + 1), SIZE_MAX);
  }));
}

}  // namespace
}  // namespace lockstep::testing
