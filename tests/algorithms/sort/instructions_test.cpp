// Budgets for the sort's CUDA machine code, on inputs whose keys take the same steps as 16M do.
#include <numeric>

#include "algorithms/sort/inputs.h"
#include "algorithms/sort/kernels/sort_args.h"
#include "simulator/counting.h"

namespace lockstep::testing {
namespace {

using runtime::Variant;

struct PerKey {
  double instructions;
  double bytes;
};

enum class Moved { Keys, Pairs, Indices };

template <class Key>
PerKey machine_cost(Variant variant, std::vector<Key> keys, Moved moved = Moved::Keys) {
  const Device device = open_machine_code();
  const ForcedVariants forced(device, {variant});
  const auto run_on = [&](const Device& where, std::vector<Key>& sorted) {
    std::vector<u32> values(moved == Moved::Keys ? 0 : sorted.size());
    std::iota(values.begin(), values.end(), 0);
    if (moved == Moved::Keys) sort(where, std::span(sorted));
    if (moved == Moved::Pairs) sort_pairs(where, std::span(sorted), std::span(values));
    if (moved == Moved::Indices) argsort(where, std::span(sorted), values);
    return values;
  };
  std::vector<Key> expected = keys;
  const std::vector<u32> expected_values = run_on(Device::open("cpu"), expected);
  simulator::traffic() = {};
  EXPECT_TRUE(same_elements(run_on(device, keys), expected_values));
  EXPECT_TRUE(same_bits(keys, expected));
  const simulator::Traffic counts = std::exchange(simulator::traffic(), {});
  const auto count = static_cast<double>(keys.size());
  return {32 * static_cast<double>(instructions_in(counts)) / count,
          static_cast<double>(counts.bytes_read + counts.bytes_written) / count};
}

// Four of the 256 buckets that 16M uniform keys make.
template <class Key>
std::vector<Key> four_buckets() {
  std::vector<Key> keys = random_values<Key>(4 << 16);
  for (Key& key : keys) key >>= 6;
  return keys;
}

TEST(SortInstructions, UniformKeys) {
  REQUIRE_MACHINE_CODE();
  const PerKey cost = machine_cost(Variant::SortAtomic, four_buckets<u32>());
  EXPECT_LT(cost.instructions, 260);
  EXPECT_GT(cost.bytes, 32);
  EXPECT_LT(cost.bytes, 36);
}

// Their top digit would leave buckets that need a third round.
TEST(SortInstructions, NormalFloats) {
  REQUIRE_MACHINE_CODE();
  std::vector<float> keys(kernels::kMinMappedKeys);
  std::mt19937_64 random(test_seed());
  std::normal_distribution<float> normal;
  for (float& key : keys) key = normal(random);
  const PerKey cost = machine_cost(Variant::SortAtomic, keys);
  EXPECT_LT(cost.instructions, 300);  // Idle workgroups weigh more than at 16M.
  EXPECT_LT(cost.bytes, 37);
}

template <class Key>
double share_of_ballots(const std::vector<Key>& keys, Moved moved) {
  const PerKey atomic = machine_cost(Variant::SortAtomic, keys, moved);
  const PerKey ballot = machine_cost(Variant::SortBallot, keys, moved);
  EXPECT_LT(atomic.bytes, ballot.bytes + 1.25 * sizeof(Key));  // A crowded leaf is read twice.
  return atomic.instructions / ballot.instructions;
}

TEST(SortInstructions, PairsIndicesAndWideKeys) {
  REQUIRE_MACHINE_CODE();
  EXPECT_LT(share_of_ballots(four_buckets<u32>(), Moved::Pairs), 0.6);
  EXPECT_LT(share_of_ballots(four_buckets<u32>(), Moved::Indices), 0.6);
  EXPECT_LT(share_of_ballots(four_buckets<u64>(), Moved::Keys), 0.6);
}

TEST(SortInstructions, SkewedKeys) {
  REQUIRE_MACHINE_CODE();
  constexpr std::size_t kCount = 1 << 16;
  std::vector<u32> few_bits = random_values<u32>(kCount);
  for (const u64 stream : {1, 2}) {
    std::ranges::transform(few_bits, random_values<u32>(kCount, stream), few_bits.begin(),
                           std::bit_and());
  }
  EXPECT_LT(share_of_ballots(few_bits, Moved::Keys), 1);
  for (const Shape shape : {Shape::EveryMagnitude, Shape::MostlyOneValue}) {
    EXPECT_LT(share_of_ballots(keys_of_shape<u32>(shape, kCount), Moved::Keys), 1);
  }
}

// A count of zero leaves every round empty, however large its bound.
TEST(SortCosts, CapsTheGridsOfEmptyRounds) {
  const Device device = open_simulator({});
  Buffer<u32> keys(device, 1 << 23);
  const Buffer<u32> count(device, std::vector{0u});
  const simulator::Traffic counts = counts_of([&] {
    Batch batch(device);
    sort(batch, keys, {}, count);
    batch.run();
  });
  const u32 cap = simulator::Settings().cap_for_idle_grids;
  EXPECT_GT(counts.idle_groups, cap);
  EXPECT_LE(counts.groups, counts.dispatches * cap);
}

}  // namespace
}  // namespace lockstep::testing
