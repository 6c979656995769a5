#include <rapidcheck.h>

#include <bit>

#include "algorithms/scan/reference.h"
#include "runtime/transfer.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using Flags = std::vector<std::uint8_t>;

// Around a wave, a workgroup, a tile and a CPU block.
const std::vector<std::size_t> kSizes = {0,    1,    3,    31,   65,     257,
                                         2047, 2048, 2049, 4096, 10'000, 140'001};

template <class T>
::testing::AssertionResult scans_match(const Device& device, const std::vector<T>& items,
                                       Combine combine) {
  const std::vector<T> totals = reference::running_totals(items, combine);
  std::vector<T> results(items.size());
  inclusive_scan(device, items, std::span(results), combine);
  if (auto same = same_elements(results, std::span(totals).last(items.size())); !same) return same;

  results = items;
  exclusive_scan(device, results, std::span(results), combine);
  if (auto same = same_elements(results, std::span(totals).first(items.size())); !same) return same;

  return same_elements(std::vector{reduce(device, std::span(items), combine)},
                       std::vector{totals.back()});
}

template <class T>
void expect_scans_match_at_every_size() {
  for (const std::size_t size : kSizes) {
    for (const Combine combine : {Combine::Sum, Combine::Min, Combine::Max}) {
      EXPECT_TRUE(scans_match(test_device(), random_values<T>(size), combine))
          << size << " items, operation " << static_cast<int>(combine);
    }
  }
}

Flags flags_with_share(std::size_t size, unsigned in_256) {
  Flags flags = random_values<std::uint8_t>(size, 1);
  for (std::uint8_t& flag : flags) flag = flag < in_256 ? flag * 2 % 255 + 1 : 0;
  return flags;
}

template <class T>
std::vector<T> selected_from(const Device& device, const std::vector<T>& items,
                             const Flags& flags) {
  std::vector<T> selected(items.size());
  selected.resize(select(device, items, flags, std::span(selected)));
  return selected;
}

TEST(Scan, MatchesTheReferenceFor32Bits) {
  expect_scans_match_at_every_size<std::uint32_t>();
  expect_scans_match_at_every_size<std::int32_t>();
}

TEST(Scan, MatchesTheReferenceFor64Bits) {
  expect_scans_match_at_every_size<std::uint64_t>();
  expect_scans_match_at_every_size<std::int64_t>();
}

TEST(Scan, CarriesThroughThreeLevelsOfTiles) {
  EXPECT_TRUE(
      scans_match(test_device(), random_values<std::uint32_t>(2048 * 2048 + 5), Combine::Sum));
}

TEST(Scan, WritesASecondBufferUpToACountOnTheDevice) {
  const Device& device = test_device();
  const auto items = random_values<std::int64_t>(30'000);
  const Buffer<std::int64_t> input(device, items);
  for (const u32 size : {0u, 2048u, 20'001u}) {
    Buffer<std::int64_t> results(device, items);
    const Buffer<u32> count(device, std::vector{size});
    Batch batch(device);
    exclusive_scan(batch, input, results, Combine::Min, count);
    batch.run();
    std::vector<std::int64_t> expected = reference::running_totals(items, Combine::Min);
    expected.resize(size);
    expected.insert(expected.end(), items.begin() + size, items.end());
    EXPECT_TRUE(same_elements(results.read(), expected)) << size;
  }
}

TEST(Scan, DoesNotDependOnTheThreadCount) {
  const auto items = random_values<std::uint64_t>(on_cpu() ? 1'000'003 : 5000);
  const Flags flags = flags_with_share(items.size(), 100);
  for (const unsigned threads : {1u, 3u, 8u}) {
    const Device device = open_test_device({.threads = threads});
    EXPECT_TRUE(scans_match(device, items, Combine::Sum));
    EXPECT_TRUE(
        same_elements(selected_from(device, items, flags), reference::select(items, flags)));
  }
}

TEST(Scan, MatchesTheReferenceOnArbitraryItems) {
  EXPECT_TRUE(rc::check([](const std::vector<std::int64_t>& items) {
    const Combine combine = *rc::gen::element(Combine::Sum, Combine::Min, Combine::Max);
    RC_ASSERT(static_cast<bool>(scans_match(test_device(), items, combine)));
  }));
}

TEST(Scan, RefusesMismatchedOrOverlappingArrays) {
  std::vector<int> values = {1, 2, 3, 4};
  const std::span all(values);
  EXPECT_TRUE(throws(Kind::InvalidArgument, "4 items but 3 results",
                     [&] { inclusive_scan(test_device(), values, all.first(3)); }));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "overlap",
                     [&] { inclusive_scan(test_device(), all.first(3), all.last(3)); }));
  EXPECT_TRUE(throws(Kind::Capacity, "one operation takes",
                     [&] { reduce(test_device(), std::span(values.data(), kMaxCount + 1)); }));
  EXPECT_EQ(values, (std::vector{1, 2, 3, 4}));
}

TEST(Select, KeepsFlaggedItemsInOrder) {
  for (const std::size_t size : kSizes) {
    for (const unsigned share : {0u, 3u, 128u, 256u}) {
      const Flags flags = flags_with_share(size, share);
      const auto narrow = random_values<std::uint32_t>(size);
      const auto wide = random_values<std::uint64_t>(size);
      EXPECT_TRUE(same_elements(selected_from(test_device(), narrow, flags),
                                reference::select(narrow, flags)));
      EXPECT_TRUE(
          same_elements(selected_from(test_device(), wide, flags), reference::select(wide, flags)));
    }
  }
}

TEST(Select, BringsALargeOutputBackInChunks) {
  const auto items = random_values<std::uint64_t>(runtime::kStagingBytes / 8 + 9000);
  const Flags flags = flags_with_share(items.size(), 255);
  EXPECT_TRUE(
      same_elements(selected_from(test_device(), items, flags), reference::select(items, flags)));
}

TEST(Select, KeepsTheBitsOfFloats) {
  const std::vector items = {std::bit_cast<float>(0x7FA00001u), 1.0f, -0.0f};
  const std::vector<float> selected = selected_from(test_device(), items, {1, 0, 1});
  ASSERT_EQ(selected.size(), 2u);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(selected[0]), 0x7FA00001u);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(selected[1]), 0x80000000u);
}

TEST(Select, WritesNothingWhenTheOutputIsTooSmall) {
  std::vector<int> selected = {7, 7};
  EXPECT_TRUE(throws(Kind::Capacity, "holds 2 of 3", [&] {
    select(test_device(), std::vector{1, 2, 3}, Flags{1, 1, 1}, std::span(selected));
  }));
  EXPECT_EQ(selected, (std::vector{7, 7}));
}

}  // namespace
}  // namespace lockstep::testing
