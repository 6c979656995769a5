// The counters, on kernels whose counts are known.
#include "simulator/counting.h"

#include "kernel/probe.h"
#include "simulator/wave_access.h"

namespace lockstep::testing {
namespace {

constexpr u32 kLanes = kernels::kGroupSize;
constexpr u32 kWaves = kLanes / 32;

simulator::Traffic known_costs(const Device& device, const Probe& probe) {
  return counts_of([&] { run_probe(device, kernels::known_costs, probe); });
}

void check_known_costs(const Device& device) {
  const simulator::Traffic dense = known_costs(device, {.groups = 3, .parameter = 1});
  EXPECT_EQ(dense.shared_accesses, 2 * kWaves);
  EXPECT_EQ(dense.bank_conflicts, 0u);
  EXPECT_EQ(dense.shared_atomics.count, kLanes);
  EXPECT_EQ(dense.shared_atomics.collisions, kLanes / 2);
  EXPECT_EQ(dense.global_atomics.count, kLanes);
  EXPECT_EQ(dense.global_atomics.collisions, kLanes * 3 / 4);
  EXPECT_EQ(dense.atomics_on_hottest_address, 4u);
  EXPECT_EQ(dense.bytes_written, 4 * kLanes);
  EXPECT_EQ(dense.sectors, kWaves);
  EXPECT_EQ(dense.random_accesses, kWaves);
  EXPECT_EQ(dense.wave_operations, kWaves);
  EXPECT_EQ(dense.barriers, 1u);
  EXPECT_EQ(dense.dispatches, 1u);
  EXPECT_EQ(dense.groups, 3u);
  EXPECT_EQ(dense.idle_groups, 2u);

  // 32 words in 4 banks take 8 passes, and 16 words take 4.
  EXPECT_EQ(known_costs(device, {.parameter = 8}).bank_conflicts, (7 + 3) * kWaves);
  EXPECT_EQ(known_costs(device, {.parameter = 7}).bank_conflicts, 0u);

  // The probe's bound is five above its grid, and one more dispatch sizes that.
  const simulator::Traffic bounded =
      known_costs(device, {.parameter = 1, .size_grid_on_device = true});
  EXPECT_EQ(bounded.dispatches, 2u);
  EXPECT_EQ(bounded.groups, 7u);
  EXPECT_EQ(bounded.idle_groups, 5u);
}

TEST(Counts, ARunOfSectorsIsOneRandomAccess) {
  const std::vector<u64> addresses = {1024, 64, 0, 4, 32, 4096, 1056};
  const simulator::Traffic counts = counts_of([&] {
    simulator::count_wave_access(simulator::Space::Global, simulator::Touch::Read, 4, addresses);
  });
  EXPECT_EQ(counts.sectors, 6u);
  EXPECT_EQ(counts.random_accesses, 3u);
}

TEST(Counts, OfFibers) { check_known_costs(open_simulator({})); }

TEST(Counts, OfMachineCode) {
  REQUIRE_MACHINE_CODE();
  check_known_costs(open_machine_code());
}

TEST(Counts, InstructionsGrowWithALoopsRoundsAndWithTheWorkgroups) {
  REQUIRE_MACHINE_CODE();
  const Device device = open_machine_code();
  const auto instructions = [&](u32 rounds, u32 groups) {
    const Probe probe{
        .from = {1}, .result_words = 2 * kLanes, .groups = groups, .parameter = rounds};
    const std::vector<u32> expected = run_probe(open_simulator({}), kernels::long_loop, probe);
    return instructions_in(
        counts_of([&] { EXPECT_EQ(run_probe(device, kernels::long_loop, probe), expected); }));
  };
  const u64 once = instructions(64, 1);
  const u64 for_64_rounds = instructions(128, 1) - once;
  EXPECT_GE(for_64_rounds, 64u);
  EXPECT_EQ(instructions(256, 1), once + 3 * for_64_rounds);
  EXPECT_EQ(instructions(64, 2), 2 * once);
}

}  // namespace
}  // namespace lockstep::testing
