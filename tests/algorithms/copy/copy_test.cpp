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

TEST(Copy, GathersAStridedViewOfAnyWidth) {
  const Device& device = test_device();
  const std::vector<std::uint8_t> bytes = random_values<std::uint8_t>(8 * 6000);
  const Buffer<std::uint8_t> from(device, bytes);
  for (const std::size_t width : {1, 2, 4, 8}) {
    const detail::StridedView view{width, 3001, {{7, -400}, {1, 99}, {3, 0}, {5, 66}, {33, 2}}};
    std::vector<std::uint8_t> expected;
    for (std::size_t i = 0; i < std::size_t{7} * 3 * 165; ++i) {
      const std::uint8_t* element = &bytes[width * (3001 - i / 495 * 400 + i % 165 * 2)];
      expected.insert(expected.end(), element, element + width);
    }
    Buffer<std::uint8_t> to(device, expected.size());
    Batch batch(device);
    detail::copy_strided(batch, from, view, detail::Recoding::None, to);
    batch.run();
    EXPECT_TRUE(same_elements(to.read(), expected)) << width;
  }
}

TEST(Copy, RefusesAViewThatLeavesItsBuffer) {
  const Buffer<float> from(test_device(), 10);
  Buffer<float> to(test_device(), 10);
  Batch batch(test_device());
  for (const detail::StridedView& view :
       {detail::StridedView{4, 10, {}}, {4, 1, {{4, 3}}}, {4, 5, {{2, -3}, {2, -3}}}}) {
    EXPECT_TRUE(throws(Error::Kind::InvalidArgument, "outside", [&] {
      detail::copy_strided(batch, from, view, detail::Recoding::None, to);
    }));
  }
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
