#include <rapidcheck.h>

#include "algorithms/sort/cpu/buckets.h"
#include "algorithms/sort/inputs.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using reference::Indices;
using reference::Ordering;
using ::testing::AssertionResult;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

SortOptions options_for(const Ordering& ordering) {
  return {ordering.descending, ordering.begin_bit, ordering.end_bit,
          ordering.offsets.empty() ? Segments() : Segments::at(ordering.offsets)};
}

template <class Value, class Key>
AssertionResult pairs_match(const Device& device, const std::vector<Key>& keys,
                            const Ordering& ordering, const SortOptions& options,
                            const Indices& order) {
  const std::vector<Value> values = random_values<Value>(keys.size(), 1);
  std::vector<Key> sorted_keys = keys;
  std::vector<Value> sorted_values = values;
  sort_pairs(device, std::span(sorted_keys), std::span(sorted_values), options);
  auto same = same_bits(sorted_keys, reference::reordered(keys, order, ordering));
  if (!same) return same << " in the keys of sort_pairs";
  return same_bits(sorted_values, reference::reordered(values, order, ordering))
         << " in the values of sort_pairs";
}

// Tries sort, argsort, and sort_pairs with both widths of value.
template <class Key>
AssertionResult sorts_match(const Device& device, const std::vector<Key>& keys,
                            const Ordering& ordering, const SortOptions& options) {
  std::vector<Key> sorted = keys;
  sort(device, std::span(sorted), options);
  if (auto same = same_bits(sorted, reference::sort(keys, ordering)); !same)
    return same << " in sort";

  const Indices order = reference::argsort(keys, ordering);
  Indices indices(keys.size(), 0xBAD);
  sorted = keys;
  argsort(device, std::span(sorted), indices, options);
  if (auto same = same_elements(indices, order); !same) return same << " in argsort";
  if (auto same = same_bits(sorted, keys); !same) return same << " in the keys of argsort";

  auto same = pairs_match<std::uint32_t>(device, keys, ordering, options, order);
  return same ? pairs_match<std::uint64_t>(device, keys, ordering, options, order) : same;
}

template <class Key>
AssertionResult sorts_match(const std::vector<Key>& keys, const Ordering& ordering = {}) {
  return sorts_match(test_device(), keys, ordering, options_for(ordering))
         << ", with " << keys.size() << " keys of type " << typeid(Key).name();
}

Indices offsets_of(const std::vector<std::size_t>& sizes) {
  Indices offsets = {0};
  for (const std::size_t size : sizes) offsets.push_back(offsets.back() + size);
  return offsets;
}

TEST(Sort, MatchesTheReferenceAroundEveryPowerOfTwo) {
  for (std::size_t power = 1; power <= scaled(1 << 17, 1 << 13); power *= 2) {
    for (const std::size_t size : {power - 1, power, power + 1}) {
      EXPECT_TRUE(sorts_match(keys_of_shape<std::uint32_t>(Shape::Uniform, size)));
      EXPECT_TRUE(sorts_match(keys_of_shape<double>(Shape::Uniform, size)));
    }
  }
}

TEST(Sort, MatchesTheReferenceForEveryTypeAndDirection) {
  for_each_key_type([]<class Key>(Key) {
    for (const bool descending : {false, true}) {
      for (const std::size_t size : {std::size_t{7}, scaled(140'001, 5001)}) {
        EXPECT_TRUE(sorts_match(keys_of_shape<Key>(Shape::Uniform, size), {descending}));
      }
      EXPECT_TRUE(sorts_match(keys_of_shape<Key>(Shape::Extremes, 1001), {descending}));
    }
  });
}

class SortShapes : public ::testing::TestWithParam<Shape> {};
INSTANTIATE_TEST_SUITE_P(, SortShapes, ::testing::ValuesIn(kShapes),
                         [](const auto& test) { return std::to_string(test.index); });

TEST_P(SortShapes, MatchTheReference) {
  for (const std::size_t size : {std::size_t{3001}, scaled(270'001, 20'001)}) {
    EXPECT_TRUE(sorts_match(keys_of_shape<std::uint32_t>(GetParam(), size)));
    EXPECT_TRUE(sorts_match(keys_of_shape<double>(GetParam(), size), {.descending = true}));
  }
}

TEST(Sort, MatchesTheReferenceBeyondTheCaches) {
  const auto keys = keys_of_shape<float>(Shape::Bell, scaled(2'200'003, 70'001));
  EXPECT_TRUE(sorts_match(keys));
}

TEST(Sort, MatchesTheReferenceAtBothEndsOfEachType) {
  for_each_key_type([]<class Key>(Key) {
    // Close keys on both sides of each value where an order wraps around or changes its rule.
    for (const std::uint64_t centre : {0, 1, 6, 7}) {
      std::vector<Key> keys(scaled(135'000, 2000));
      const auto steps = random_values<std::int8_t>(keys.size());
      for (std::size_t i = 0; i < keys.size(); ++i) {
        const reference::BitsOf<Key> bits = reference::bits_of(extreme_key<Key>(centre));
        keys[i] = std::bit_cast<Key>(bits + (i % 1000 == 0 ? steps[i] : steps[i] & 127));
      }
      EXPECT_TRUE(sorts_match(keys, {.descending = sizeof(Key) == 8})) << centre;
    }
  });
}

TEST(Sort, SurvivesKeysThatDeceiveEverySample) {
  Indices keys = random_values<std::uint32_t>(scaled(140'000, 5000));
  std::vector<std::uint32_t*> unsampled;
  for (std::uint32_t& key : keys) unsampled.push_back(&(key |= 1024));
  // Each level of the CPU's sort sees one small value, and so splits off only the keys it sampled.
  constexpr std::size_t kSamples = 1024;
  for (const std::uint32_t level : {10, 20, 30}) {
    for (std::size_t i = 0; i < kSamples; ++i) {
      *unsampled[sorting::sample_position(i, kSamples, unsampled.size())] = level;
    }
    std::erase_if(unsampled, [&](const std::uint32_t* key) { return *key == level; });
  }
  EXPECT_TRUE(sorts_match(keys));
}

TEST(Sort, IsStableOverAMillionKeysWithFewValues) {
  const auto keys =
      keys_of_shape<std::int32_t>(Shape::FewValues, on_simulator() ? 50'000 : 1'000'000);
  const Ordering ordering{.descending = true};
  EXPECT_TRUE(pairs_match<std::uint32_t>(test_device(), keys, ordering, options_for(ordering),
                                         reference::argsort(keys, ordering)));
}

TEST(Sort, KeepsFiveInfinities) {
  std::vector<float> keys = {kInfinity, 3, kInfinity, kInfinity, 1, kInfinity, kInfinity};
  sort(test_device(), std::span(keys));
  EXPECT_EQ(keys,
            (std::vector<float>{1, 3, kInfinity, kInfinity, kInfinity, kInfinity, kInfinity}));
}

TEST(Sort, TiesZerosAndNansOnlyWhenStable) {
  const std::vector<float> keys = {-kNan, 0.0f, -0.0f, kNan, 0.0f, -kInfinity};
  std::vector<float> sorted = keys;
  sort(test_device(), std::span(sorted));
  EXPECT_TRUE(same_bits(sorted, {-kInfinity, -0.0f, 0.0f, 0.0f, kNan, -kNan}));

  sorted = keys;
  std::vector<int> values = {0, 1, 2, 3, 4, 5};
  sort_pairs(test_device(), std::span(sorted), std::span(values));
  EXPECT_TRUE(same_bits(sorted, {-kInfinity, 0.0f, -0.0f, 0.0f, -kNan, kNan}));
  EXPECT_EQ(values, (std::vector{5, 1, 2, 4, 0, 3}));

  Indices indices(keys.size());
  argsort(test_device(), std::span(keys), indices, {.descending = true});
  EXPECT_EQ(indices, (Indices{0, 3, 1, 2, 4, 5}));
}

TEST(Sort, MovesValuesOfAnyTypeAndAlignment) {
  using Name = std::array<char, 8>;
  struct alignas(8) {
    char padding;
    Name names[2];
  } odd = {0, {{"second"}, {"first"}}};
  std::vector<float> keys = {2, 1};
  sort_pairs(test_device(), std::span(keys), std::span<Name>(odd.names));
  EXPECT_STREQ(odd.names[0].data(), "first");
  EXPECT_STREQ(odd.names[1].data(), "second");
}

TEST(Sort, ComparesOnlyTheBitRange) {
  Indices keys = {0x121, 0x312, 0x023, 0x114};
  sort(test_device(), std::span(keys), {.begin_bit = 4, .end_bit = 8});
  EXPECT_EQ(keys, (Indices{0x312, 0x114, 0x121, 0x023}));

  for_each_key_type([]<class Key>(Key) {
    constexpr unsigned kBits = 8 * sizeof(Key);
    const auto random = keys_of_shape<Key>(Shape::Uniform, scaled(70'001, 3001));
    EXPECT_TRUE(sorts_match(random, {false, 3, kBits - 5}));
    EXPECT_TRUE(sorts_match(random, {true, kBits - 1, kBits}));
    EXPECT_TRUE(sorts_match(keys_of_shape<Key>(Shape::Extremes, 500), {true, 0, 11}));
  });
}

TEST(Sort, SortsEachSegmentAlone) {
  const Indices offsets = offsets_of(
      {0, 1, 0, 2, 33, scaled(140'003, 9001), 257, 0, 5000, scaled(135'001, 700), 1, 64, 0});
  for (const Shape shape : {Shape::Uniform, Shape::MostlyOneValue}) {
    EXPECT_TRUE(sorts_match(keys_of_shape<float>(shape, offsets.back()), {.offsets = offsets}));
    EXPECT_TRUE(
        sorts_match(keys_of_shape<std::int64_t>(shape, offsets.back()), {true, 2, 63, offsets}));
  }
  EXPECT_TRUE(sorts_match(std::vector<float>(), {.offsets = {0}}));
  EXPECT_TRUE(sorts_match(std::vector<float>(), {.offsets = {0, 0, 0}}));
}

TEST(Sort, SortsSegmentsOfEverySmallSize) {
  std::vector<std::size_t> sizes(scaled(600, 80));
  std::iota(sizes.begin(), sizes.end(), 0);
  const Indices offsets = offsets_of(sizes);
  EXPECT_TRUE(sorts_match(random_values<std::int32_t>(offsets.back()), {.offsets = offsets}));
  EXPECT_TRUE(sorts_match(random_values<std::uint64_t>(offsets.back()), {.offsets = offsets}));
}

TEST(Sort, SortsEachRowAlone) {
  const std::pair<std::size_t, std::size_t> matrices[] = {
      {0, 5}, {0, 0}, {1, 100}, {100, 1}, {scaled(70'000, 300), 3}, {3, scaled(140'000, 6000)}};
  for (const auto& [rows, length] : matrices) {
    const auto keys = keys_of_shape<float>(Shape::Bell, rows * length);
    EXPECT_TRUE(sorts_match(test_device(), keys,
                            {.offsets = reference::row_offsets(keys.size(), length)},
                            {.segments = Segments::rows(length)}))
        << rows << " rows of " << length;
  }
}

TEST(Sort, DoesNotDependOnTheThreadCount) {
  const auto keys = keys_of_shape<std::int32_t>(Shape::EveryMagnitude, on_cpu() ? 500'003 : 3000);
  for (const unsigned threads : {1u, 3u, 8u}) {
    EXPECT_TRUE(sorts_match(open_test_device({.threads = threads}), keys, {}, {})) << threads;
  }
}

TEST(Sort, MatchesTheReferenceOnArbitraryCalls) {
  EXPECT_TRUE(rc::check([] {
    const auto size = *rc::gen::inRange<std::size_t>(0, scaled(5000, 300));
    Ordering ordering{.descending = *rc::gen::arbitrary<bool>()};
    if (*rc::gen::arbitrary<bool>()) {
      ordering.begin_bit = *rc::gen::inRange(0u, 32u);
      ordering.end_bit = *rc::gen::inRange(ordering.begin_bit + 1, 33u);
    }
    if (*rc::gen::arbitrary<bool>()) {
      ordering.offsets = *rc::gen::container<Indices>(rc::gen::inRange<std::uint32_t>(0, size + 1));
      ordering.offsets.insert(ordering.offsets.end(), {0, static_cast<std::uint32_t>(size)});
      std::ranges::sort(ordering.offsets);
    }
    const Shape shape =
        kShapes[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, kShapes.size()))];
    const AssertionResult same =
        *rc::gen::arbitrary<bool>()
            ? sorts_match(keys_of_shape<float>(shape, size), ordering)
            : sorts_match(keys_of_shape<std::int64_t>(shape, size), ordering);
    if (!same) RC_FAIL(same.message());
  }));
}

TEST(Sort, RefusesBadCallsAndLeavesTheDataAlone) {
  const Device& device = test_device();
  Indices keys = {4, 3, 2, 1};
  Indices values = {7, 8, 9};
  const std::span all(keys);
  const auto refuses = [&](std::string_view words, const SortOptions& options) {
    return throws(Kind::InvalidArgument, words, [&] { sort(device, all, options); });
  };
  EXPECT_TRUE(throws(Kind::InvalidArgument, "4 keys but 3 values",
                     [&] { sort_pairs(device, all, std::span(values)); }));
  EXPECT_TRUE(
      throws(Kind::InvalidArgument, "4 keys but 3 indices", [&] { argsort(device, all, values); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "overlap",
                     [&] { argsort(device, all.first(3), all.last(3)); }));
  EXPECT_TRUE(throws(Kind::Capacity, "one operation takes",
                     [&] { sort(device, std::span(keys.data(), kMaxCount + 1)); }));
  EXPECT_TRUE(refuses("bit range 8 to 8", {.begin_bit = 8, .end_bit = 8}));
  EXPECT_TRUE(refuses("bit range 0 to 33", {.end_bit = 33}));
  EXPECT_TRUE(refuses("whole rows of 3", {.segments = Segments::rows(3)}));
  EXPECT_TRUE(refuses("whole rows of 0", {.segments = Segments::rows(0)}));
  EXPECT_TRUE(refuses("start with 0", {.segments = Segments::at(Indices{})}));
  EXPECT_TRUE(refuses("start with 0", {.segments = Segments::at(Indices{1, 4})}));
  EXPECT_TRUE(
      refuses("fall from 3 to 2 at index 2", {.segments = Segments::at(Indices{0, 3, 2, 4})}));
  EXPECT_TRUE(refuses("end at 3, but there are 4", {.segments = Segments::at(Indices{0, 3})}));
  EXPECT_TRUE(
      refuses("takes a Batch", {.segments = Segments::at(Buffer<std::uint32_t>(device, 2))}));
  EXPECT_EQ(keys, (Indices{4, 3, 2, 1}));
  EXPECT_EQ(values, (Indices{7, 8, 9}));
}

}  // namespace
}  // namespace lockstep::testing
