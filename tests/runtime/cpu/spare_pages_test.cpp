#include "runtime/cpu/spare_pages.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>

#include "runtime/cpu/host_pages.h"

namespace lockstep::runtime {
namespace {

constexpr std::size_t kUnit = std::size_t{1} << 16;

std::byte* map_units(std::size_t units) {
  return static_cast<std::byte*>(
      mmap(nullptr, units * kUnit, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

bool is_mapped(void* unit) { return msync(unit, kUnit, MS_ASYNC) == 0; }

TEST(SparePages, GivesTheSmallestRangeThatFitsAndRejoinsItsParts) {
  SparePages spare(8 * kUnit);
  std::byte* const pages = map_units(7);
  munmap(pages + 4 * kUnit, kUnit);
  spare.give_back(pages, 4 * kUnit);
  spare.give_back(pages + 5 * kUnit, 2 * kUnit);
  EXPECT_EQ(spare.take(5 * kUnit), nullptr);
  EXPECT_EQ(spare.take(2 * kUnit), pages + 5 * kUnit);
  for (std::size_t i = 0; i < 3; ++i) EXPECT_EQ(spare.take(kUnit), pages + i * kUnit);
  for (const std::size_t i : {2, 0, 5, 1, 6}) spare.give_back(pages + i * kUnit, kUnit);
  EXPECT_EQ(spare.take(4 * kUnit), pages);
  EXPECT_EQ(spare.bytes(), 2 * kUnit);
  spare.give_back(pages, 4 * kUnit);
}

TEST(SparePages, UnmapsWhatIsPastItsLimitOrReleased) {
  SparePages spare(3 * kUnit);
  std::byte* const pages = map_units(4);
  spare.give_back(pages, 3 * kUnit);
  spare.give_back(pages + 3 * kUnit, kUnit);
  EXPECT_FALSE(is_mapped(pages + 3 * kUnit));
  spare.release(kUnit);
  EXPECT_FALSE(is_mapped(pages));
  EXPECT_TRUE(is_mapped(pages + kUnit));
  spare.release(9 * kUnit);
  EXPECT_EQ(spare.bytes(), 0U);
  EXPECT_FALSE(is_mapped(pages + 2 * kUnit));
}

TEST(SparePages, ServeResultsButNotZeroedMemoryAndNeverRaiseThePeak) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "with AddressSanitizer these blocks come from the heap";
#endif
  constexpr std::size_t kBytes = std::size_t{8} << 20;
  SparePages& spare = SparePages::of_process();
  spare.release(spare.bytes());
  for (int round = 0; round < 2; ++round) {
    const HostPages result = HostPages::recycled(kBytes);
    EXPECT_EQ(spare.bytes(), 0U);
    std::fill_n(result.data(), kBytes, std::byte{1});
  }
  EXPECT_EQ(spare.bytes(), kBytes);
  const HostPages zeroed(kBytes);
  EXPECT_EQ(std::count(zeroed.data(), zeroed.data() + kBytes, std::byte{0}), kBytes);
  EXPECT_EQ(spare.bytes(), 0U);
}

}  // namespace
}  // namespace lockstep::runtime
