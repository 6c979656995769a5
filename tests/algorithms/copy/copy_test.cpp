#include "support/test_device.h"

namespace lockstep::testing {
namespace {

template <class From, class To>
void expect_copies() {
  const Device& device = test_device();
  for (const std::size_t size : {0, 1, 255, 2048, 2049, on_cpu() ? 2'500'001 : 10'001}) {
    const std::vector<From> items = random_values<From>(size);
    const Buffer<From> from(device, items);
    Buffer<To> to(device, size);
    Batch batch(device);
    copy(batch, from, to);
    batch.run();
    EXPECT_TRUE(same_elements(to.read(), std::vector<To>(items.begin(), items.end()))) << size;
  }
}

TEST(Copy, KeepsEveryValue) {
  expect_copies<std::uint32_t, std::uint32_t>();
  expect_copies<std::int64_t, std::int64_t>();
  expect_copies<std::int32_t, std::int64_t>();
  expect_copies<std::uint32_t, std::int64_t>();
  expect_copies<std::uint32_t, std::uint64_t>();
}

TEST(Copy, StopsAtACountOnTheDevice) {
  const Device& device = test_device();
  const Buffer<std::int32_t> from(device, std::vector{-1, -2, -3});
  const Buffer<std::uint32_t> count(device, std::vector{2u});
  Buffer<std::int32_t> same(device, std::vector{7, 7, 7});
  Buffer<std::int64_t> wider(device, std::vector<std::int64_t>{7, 7, 7});
  Batch batch(device);
  copy(batch, from, same, count);
  copy(batch, from, wider, count);
  batch.run();
  EXPECT_EQ(same.read(), (std::vector{-1, -2, 7}));
  EXPECT_EQ(wider.read(), (std::vector<std::int64_t>{-1, -2, 7}));
}

TEST(Copy, RefusesAShortOrOverlappingTarget) {
  Buffer<float> three(test_device(), 3);
  Buffer<float> two(test_device(), 2);
  Batch batch(test_device());
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "needs 3", [&] { copy(batch, three, two); }));
  EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "overlap", [&] { copy(batch, three, three); }));
}

}  // namespace
}  // namespace lockstep::testing
