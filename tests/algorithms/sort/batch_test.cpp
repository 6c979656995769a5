// Sorts and top-k on buffers.
#include <functional>

#include "algorithms/sort/inputs.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using reference::Indices;
using Words = Buffer<std::uint32_t>;

template <class T>
std::vector<T> first(std::vector<T> items, std::size_t count) {
  items.resize(count);
  return items;
}

TEST(SortBatch, ChainsSelectSortAndTopKInOneSubmit) {
  const Device& device = test_device();
  const auto scores = keys_of_shape<float>(Shape::Bell, scaled(400'000, 20'000));
  std::vector<std::uint8_t> flags = random_values<std::uint8_t>(scores.size());
  std::vector<float> expected;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    flags[i] %= 2;
    if (flags[i] != 0) expected.push_back(scores[i]);
  }
  expected = reference::sort(expected, {});
  const Indices order = reference::argsort(expected, {.descending = true});

  const Buffer<float> all(device, scores);
  const Buffer<std::uint8_t> wanted(device, flags);
  Buffer<float> chosen(device, scores.size());
  Buffer<float> best(device, 100);
  Words chosen_count(device, 1), best_indices(device, 100), best_count(device, 1);
  Batch batch(device);
  const auto run_chain = [&] {
    select(batch, all, wanted, chosen, chosen_count);
    sort(batch, chosen, {}, chosen_count);
    top_k(batch, chosen, 100, best, best_indices, best_count, {}, chosen_count);
    sort(batch, best, {}, best_count);
    batch.run();
  };
  run_chain();
  const Stats before = device.stats();
  run_chain();
  const Stats after = device.stats();

  EXPECT_EQ(after.submits - before.submits, 1u);
  EXPECT_EQ(after.bytes_downloaded, before.bytes_downloaded);
  EXPECT_EQ(after.allocations, before.allocations);
  EXPECT_TRUE(same_bits(first(chosen.read(), expected.size()), expected));
  EXPECT_TRUE(same_bits(best.read(), {expected.end() - 100, expected.end()}));
  EXPECT_EQ(best_indices.read(), first(order, 100));
}

TEST(SortBatch, LeavesWhatIsPastTheCountAlone) {
  const Device& device = test_device();
  const auto keys = random_values<std::int64_t>(9000);
  const auto values = random_values<std::uint32_t>(9000, 1);
  for (const std::uint32_t count : {0u, 1u, 77u, 8191u, 9000u}) {
    const reference::Ordering ordering{.offsets = {0, count}};
    const Indices order = reference::argsort(keys, ordering);
    Indices expected_indices = values;
    std::copy_n(order.begin(), count, expected_indices.begin());

    const Words count_buffer(device, Indices{count});
    for (const Count used : {Count(count), Count(count_buffer)}) {
      Buffer<std::int64_t> alone(device, keys), paired(device, keys);
      Words moved(device, values), indices(device, values);
      Batch batch(device);
      argsort(batch, alone, indices, {}, used);
      sort(batch, alone, {}, used);
      sort_pairs(batch, paired, moved, {}, used);
      batch.run();
      EXPECT_TRUE(same_elements(indices.read(), expected_indices)) << count;
      EXPECT_TRUE(same_elements(alone.read(), reference::sort(keys, ordering))) << count;
      EXPECT_TRUE(same_elements(paired.read(), alone.read())) << count;
      EXPECT_TRUE(same_elements(moved.read(), reference::reordered(values, order, ordering)));
    }
  }
}

TEST(SortBatch, TakesEachKindOfSegments) {
  const Device& device = test_device();
  const Indices keys = {6, 5, 4, 3, 2, 1};
  Words by_rows(device, keys), by_host(device, keys), by_device(device, keys);
  const Words sizes(device, Indices{1, 3, 0});
  Words offsets(device, 3);
  Batch batch(device);
  sort(batch, by_rows, {.segments = Segments::rows(3)});
  sort(batch, by_host, {.segments = Segments::at(Indices{0, 2, 6})});
  exclusive_scan(batch, sizes, offsets);
  sort(batch, by_device, {.segments = Segments::at(offsets)});
  batch.run();
  EXPECT_EQ(by_rows.read(), (Indices{4, 5, 6, 1, 2, 3}));
  EXPECT_EQ(by_host.read(), (Indices{5, 6, 1, 2, 3, 4}));
  EXPECT_EQ(by_device.read(), (Indices{6, 3, 4, 5, 2, 1}));
}

TEST(SortBatch, TopKReportsHowManyItFound) {
  const Device& device = test_device();
  const Words keys(device, Indices{5, 9, 7, 100});
  const Words count(device, Indices{2});
  Words top(device, Indices{0, 0, 42}), indices(device, Indices{0, 0, 42}), found(device, 1);
  Batch batch(device);
  top_k(batch, keys, 3, top, indices, found, {}, count);
  batch.run();
  EXPECT_EQ(top.read(), (Indices{9, 5, 42}));
  EXPECT_EQ(indices.read(), (Indices{1, 0, 42}));
  EXPECT_EQ(found.read(), Indices{2});

  top_k(batch, keys, 1, top, indices, found, {.smallest = true, .row_length = 2});
  batch.run();
  EXPECT_EQ(top.read(), (Indices{5, 7, 42}));
  EXPECT_EQ(indices.read(), (Indices{0, 0, 42}));
  EXPECT_EQ(found.read(), Indices{2});

  top_k(batch, keys, 0, top, indices, found);
  batch.run();
  EXPECT_EQ(found.read(), Indices{0});
}

TEST(SortBatch, FailsOnBadCountsAndOffsetsWithTheDataUntouched) {
  const Device& device = test_device();
  const Indices original = {3, 2, 1};
  Words keys(device, original), top(device, original), indices(device, original);
  const Words too_many(device, Indices{4});
  Batch batch(device);
  sort(batch, keys, {}, too_many);
  EXPECT_TRUE(throws(Kind::Capacity, "count on the device", [&] { batch.run(); }));
  top_k(batch, keys, 2, top, indices, {.smallest = true}, too_many);
  EXPECT_TRUE(throws(Kind::Capacity, "count on the device", [&] { batch.run(); }));
  for (const Indices& bad : {Indices{1, 3}, Indices{0, 3, 2}, Indices{0, 2, 4}}) {
    const Words offsets(device, bad);
    sort(batch, keys, {.segments = Segments::at(offsets)});
    EXPECT_TRUE(throws(Kind::InvalidArgument, "segment offsets", [&] { batch.run(); }));
  }
  for (const Words* buffer : {&keys, &top, &indices}) EXPECT_EQ(buffer->read(), original);
}

TEST(SortBatch, RefusesBadCallsAndStaysUsable) {
  const Device& device = test_device();
  Words keys(device, Indices{4, 3, 2, 1}), small(device, 3), other(device, 4);
  const Words count(device, Indices{2});
  Batch batch(device);
  const auto refuses = [](std::string_view words, const std::function<void()>& call) {
    return throws(Kind::InvalidArgument, words, call);
  };
  EXPECT_TRUE(refuses("values holds 3", [&] { sort_pairs(batch, keys, small); }));
  EXPECT_TRUE(refuses("overlap", [&] { sort_pairs(batch, keys, keys); }));
  EXPECT_TRUE(refuses("overlap", [&] { argsort(batch, keys, other, {}, other); }));
  EXPECT_TRUE(refuses("overlap", [&] { sort(batch, keys, {.segments = Segments::at(keys)}); }));
  EXPECT_TRUE(refuses("combined with segments",
                      [&] { sort(batch, keys, {.segments = Segments::rows(2)}, count); }));
  EXPECT_TRUE(refuses("top keys holds 3", [&] { top_k(batch, keys, 9, small, other); }));
  EXPECT_TRUE(refuses("overlap", [&] { top_k(batch, keys, 2, other, other); }));
  EXPECT_TRUE(refuses("combined with rows",
                      [&] { top_k(batch, keys, 1, small, other, {.row_length = 2}, count); }));
  sort(batch, keys);
  batch.run();
  EXPECT_EQ(keys.read(), (Indices{1, 2, 3, 4}));
}

}  // namespace
}  // namespace lockstep::testing
