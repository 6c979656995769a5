// The CPU's scratch for a sort. The device's pool keeps it, so it shows in the process's size.
#include <unistd.h>

#include <fstream>

#include "support/test_device.h"

namespace lockstep::testing {
namespace {

constexpr std::size_t kKeys = std::size_t{1} << 24;

std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

template <class Sort>
double copies_taken(std::size_t input_bytes, Sort sort_on) {
  const Device device = Device::open("cpu", {.threads = 2});
  const std::size_t before = resident_bytes();
  sort_on(device);
  return static_cast<double>(resident_bytes() - before) / static_cast<double>(input_bytes);
}

TEST(SortMemory, KeysTakeOneCopyAndATenth) {
  auto keys = random_values<std::uint32_t>(kKeys);
  const double copies =
      copies_taken(4 * kKeys, [&](const Device& device) { sort(device, std::span(keys)); });
  EXPECT_TRUE(std::ranges::is_sorted(keys));
  EXPECT_GT(copies, 0.9) << "the measure misses the scratch";
  EXPECT_LT(copies, 1.1);
}

TEST(SortMemory, PairsTakeOneCopyAndATenth) {
  auto keys = random_values<std::uint64_t>(kKeys / 2);
  auto values = random_values<std::uint32_t>(kKeys / 2);
  const double copies = copies_taken(12 * keys.size(), [&](const Device& device) {
    sort_pairs(device, std::span(keys), std::span(values));
  });
  EXPECT_TRUE(std::ranges::is_sorted(keys));
  EXPECT_LT(copies, 1.1);
}

}  // namespace
}  // namespace lockstep::testing
