#include <numeric>
#include <thread>

#include "algorithms/scan/reference.h"
#include "runtime/access.h"
#include "runtime/transfer.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;
using Values = std::vector<std::uint32_t>;

// Selects every third of 0, 1, 2, ..., then scans and sums what was selected.
struct Chain {
  explicit Chain(std::size_t size, std::size_t capacity)
      : items(test_device(), size),
        flags(test_device(), size),
        selected(test_device(), Values(capacity, 7)),
        sums(test_device(), Values(capacity, 7)) {
    Values numbers(size);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::vector<std::uint8_t> thirds(size);
    for (std::size_t i = 0; i < size; i += 3) thirds[i] = 1;
    items.write(numbers);
    flags.write(thirds);
    expected = reference::select(numbers, thirds);
  }

  void record(Batch& batch) {
    select(batch, items, flags, selected, count);
    inclusive_scan(batch, selected, sums, Combine::Sum, count);
    reduce(batch, selected, total, Combine::Sum, count);
  }

  Buffer<std::uint32_t> items;
  Buffer<std::uint8_t> flags;
  Buffer<std::uint32_t> selected;
  Buffer<std::uint32_t> sums;
  Buffer<std::uint32_t> count{test_device(), Values{7}};
  Buffer<std::uint32_t> total{test_device(), Values{7}};
  Values expected;
};

TEST(Batch, ChainsThroughACountOnTheDeviceInOneSubmit) {
  for (const std::size_t size : {0u, 5u, 20'000u}) {
    Chain chain(size, size);
    Batch batch(test_device());
    chain.record(batch);
    const Stats before = test_device().stats();
    batch.run();
    const Stats after = test_device().stats();
    EXPECT_EQ(after.submits - before.submits, 1u);
    EXPECT_EQ(after.bytes_downloaded, before.bytes_downloaded);
    EXPECT_EQ(after.dispatches > before.dispatches, !on_cpu());

    Values sums = reference::running_totals(chain.expected, Combine::Sum);
    EXPECT_EQ(chain.count.read()[0], chain.expected.size());
    EXPECT_EQ(chain.total.read()[0], sums.back());
    sums.erase(sums.begin());
    sums.resize(size, 7);  // Nothing past the count is touched.
    EXPECT_TRUE(same_elements(chain.sums.read(), sums));
  }
}

TEST(Batch, AllocatesNothingWhenRepeated) {
  Chain chain(50'000, 50'000);
  Batch batch(test_device());
  chain.record(batch);
  batch.run();
  const std::uint64_t allocations = test_device().stats().allocations;
  for (int round = 0; round < 3; ++round) {
    chain.record(batch);
    batch.run();
  }
  EXPECT_EQ(test_device().stats().allocations, allocations);
}

TEST(Batch, AFailedStepChangesNothingAndLaterStepsSkip) {
  Chain chain(9000, 2999);
  Buffer<std::uint32_t> earlier(test_device(), 1);
  Batch batch(test_device());
  reduce(batch, chain.items, earlier, Combine::Max);
  chain.record(batch);
  EXPECT_TRUE(throws(Kind::Capacity, "select: the output is too small", [&] { batch.run(); }));

  EXPECT_EQ(earlier.read()[0], 8999u);
  EXPECT_EQ(chain.count.read()[0], 3000u);
  EXPECT_EQ(chain.selected.read(), Values(2999, 7));
  EXPECT_EQ(chain.sums.read(), Values(2999, 7));
  EXPECT_EQ(chain.total.read()[0], 7u);

  reduce(batch, chain.items, chain.total, Combine::Min);
  batch.run();
  EXPECT_EQ(chain.total.read()[0], 0u);
}

TEST(Batch, RefusesACountAboveItsBuffer) {
  Buffer<std::uint32_t> items(test_device(), Values{1, 2, 3});
  const Buffer<std::uint32_t> count(test_device(), Values{4});
  Batch batch(test_device());
  EXPECT_TRUE(throws(Kind::InvalidArgument, "the count is 4",
                     [&] { inclusive_scan(batch, items, items, Combine::Sum, 4); }));
  inclusive_scan(batch, items, items, Combine::Sum, count);
  EXPECT_TRUE(throws(Kind::Capacity, "count on the device", [&] { batch.run(); }));
  EXPECT_EQ(items.read(), (Values{1, 2, 3}));
}

TEST(Batch, OneBufferCanCountBothSidesOfASelect) {
  Chain chain(9000, 9000);
  chain.count.write(Values{6000});
  Batch batch(test_device());
  select(batch, chain.items, chain.flags, chain.selected, chain.count, chain.count);
  batch.run();
  EXPECT_EQ(chain.count.read()[0], 2000u);
  chain.expected.resize(2000);
  chain.expected.resize(9000, 7);
  EXPECT_TRUE(same_elements(chain.selected.read(), chain.expected));
}

TEST(Batch, KeepsItsBuffersAndDeviceAlive) {
  std::optional<Device> device = open_test_device();
  Buffer<int> total(*device, 1);
  Batch batch(*device);
  reduce(batch, Buffer<int>(*device, std::vector{1, 2, 3}), total);
  device.reset();
  batch.run();
  EXPECT_EQ(total.read()[0], 6);
}

TEST(Batch, RefusesABufferOfAnotherDevice) {
  Buffer<int> foreign(Device::open("cpu"), 4);
  Batch batch(test_device());
  EXPECT_TRUE(throws(Kind::InvalidArgument, "another Device",
                     [&] { inclusive_scan(batch, foreign, foreign); }));
}

TEST(Batch, ACopyBesideLaunchesIsSeenByWhatFollowsThem) {
  const Values first = random_values<std::uint32_t>(3000);
  const Values second(first.rbegin(), first.rend());
  const std::size_t bytes = first.size() * sizeof(first[0]);
  Values copied(first.size());
  Values beside(first.size());
  Batch batch(test_device());
  runtime::Recorder& recorder = runtime::Access::recorder(batch);
  if (recorder.on_cpu()) GTEST_SKIP() << "the CPU takes no launches";
  const runtime::Region source = recorder.upload(std::as_bytes(std::span(first)));
  const runtime::Region other = recorder.upload(std::as_bytes(std::span(second)));
  const runtime::Region middle = recorder.scratch(bytes);
  const runtime::Region end = recorder.scratch(bytes);
  const runtime::Region target = recorder.scratch(bytes);
  recorder.copy_beside_launches(other, target);
  recorder.copy_counted(source, middle, runtime::known_count(bytes), 1);
  recorder.copy_counted(middle, end, runtime::known_count(bytes), 1);
  recorder.download(target, std::as_writable_bytes(std::span(beside)));
  recorder.download(end, std::as_writable_bytes(std::span(copied)));
  batch.run();
  EXPECT_EQ(copied, first);
  EXPECT_EQ(beside, second);
}

TEST(Buffer, ReadsAndWritesAnyRange) {
  Buffer<char> text(test_device(), std::string_view("abcdefg"));
  text.write(std::string_view("XYZ"), 3);
  std::string middle(5, ' ');
  text.read(middle, 1);
  EXPECT_EQ(middle, "bcXYZ");
  EXPECT_TRUE(throws(Kind::InvalidArgument, "do not fit", [&] { text.read(middle, 3); }));
  EXPECT_TRUE(throws(Kind::OutOfMemory, "cannot allocate",
                     [] { return Buffer<double>(test_device(), ~std::size_t{0} / 4); }));
}

TEST(Buffer, MovesALargeArrayInChunks) {
  const auto bytes = random_values<std::uint8_t>(runtime::kStagingBytes + runtime::kChunkBytes + 5);
  Buffer<std::uint8_t> buffer(test_device(), bytes.size() + 3);
  buffer.write(bytes, 3);
  std::vector<std::uint8_t> back(bytes.size() - 1);
  buffer.read(back, 4);
  EXPECT_TRUE(same_elements(back, std::span(bytes).subspan(1)));
}

TEST(Device, ServesSeveralThreadsAtOnce) {
  std::vector<std::uint64_t> totals(4);
  std::vector<std::thread> threads;
  for (std::size_t t = 0; t < totals.size(); ++t) {
    threads.emplace_back([&totals, t] {
      const std::vector<std::uint64_t> items(5000, t);
      for (int round = 0; round < 10; ++round) totals[t] += reduce(test_device(), std::span(items));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(totals, (std::vector<std::uint64_t>{0, 50'000, 100'000, 150'000}));
}

}  // namespace
}  // namespace lockstep::testing
