// What `tune` stores, and what later devices make of it.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "runtime/choice/tuning_cache.h"
#include "support/faulty_gpu.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

class Tune : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(cache.data()), nullptr);
    setenv("XDG_CACHE_HOME", cache.c_str(), 1);
    unsetenv("LOCKSTEP_VARIANTS");
  }
  void TearDown() override {
    std::filesystem::remove_all(cache);
    setenv("XDG_CACHE_HOME", "/nonexistent", 1);
    unsetenv("LOCKSTEP_VARIANTS");
  }

  // A GPU that sorts 2^14 keys in a tenth of the CPU's millisecond, over a bus that costs nothing.
  // Each operation's last variant wins at that size, and its first at 2^24.
  Tuning fast_gpu() {
    Tuning tuning;
    tuning.device = "gpu:3";
    tuning.description = machine.list().back().description;
    machine.opens = 0;
    tuning.threads = 1;
    tuning.upload_bytes_per_second = tuning.download_bytes_per_second = 1e12;
    for (std::size_t i = 0; i < runtime::kOperationNames.size(); ++i) {
      const auto variants = variants_of(static_cast<runtime::Operation>(i));
      const std::string first(info_of(variants.front()).name), last(info_of(variants.back()).name);
      tuning.operations.push_back(
          {std::string(runtime::kOperationNames[i]),
           {{1 << 14, last, {{last, 1e-4}}, 1e-3, 1e-3}, {1 << 24, first, {{first, 0.1}}, 1, 1}}});
    }
    return tuning;
  }

  // Where it ran, and with which variant.
  static std::string sort_on(const Device& device) {
    std::vector<u32> keys = random_values<u32>(1 << 14);
    sort(device, std::span(keys));
    EXPECT_TRUE(std::ranges::is_sorted(keys));
    std::string ran = device.stats().device;
    for (const VariantName& variant : device.stats().variants) {
      if (variant.operation == "sort") ran += " " + variant.name;
    }
    return ran;
  }

  std::string cache = ::testing::TempDir() + "lockstep-tune-XXXXXX";
  FaultyMachine machine;
};

TEST_F(Tune, RunsEveryVariantEvenWithNoTimeAndStoresTheFastest) {
  const Device device = machine.open("gpu");
  const Tuning tuning = tune(device, {.seconds = 1e-3});
  std::size_t timed = 0;
  for (const TunedOperation& operation : tuning.operations) {
    ASSERT_EQ(operation.sizes.size(), 1u);
    const TimedSize& size = operation.sizes[0];
    EXPECT_EQ(size.chosen, std::ranges::min(size.variants, {}, &TimedVariant::seconds).name);
    timed += size.variants.size();
  }
  EXPECT_EQ(timed, runtime::kVariants.size());
  EXPECT_EQ(device.stats().variants.size(), runtime::kVariants.size());
  EXPECT_TRUE(tuning.file.starts_with(cache + "/lockstep/"));
  EXPECT_EQ(sort_on(machine.open("gpu")), "gpu:0 " + tuning.operations[0].sizes[0].chosen);
}

TEST_F(Tune, StoresNothingForAGpuThatGivesAWrongResult) {
  const Device device = machine.open("gpu");
  machine.fault = Fault::WrongLongAnswer;
  EXPECT_TRUE(throws(Error::Kind::Device, "gave a wrong sort", [&] { tune(device, {1e-3}); }));
  EXPECT_TRUE(runtime::stored_tunings().empty());
}

TEST_F(Tune, TheVariableBeatsTheWinnerAtTheNearestSizeWhichBeatsTheDefault) {
  EXPECT_EQ(sort_on(machine.open("gpu")), "gpu:0 atomic");
  runtime::store_tuning(fast_gpu());
  EXPECT_EQ(sort_on(machine.open("gpu")), "gpu:0 ballot");
  EXPECT_EQ(runtime::Access::chooser(machine.open("gpu"))
                .resident()
                ->variants()
                .choose(runtime::Operation::Sort, 1 << 20),
            runtime::Variant::SortAtomic);
  setenv("LOCKSTEP_VARIANTS", "scan=two_pass,sort=atomic", 1);
  EXPECT_EQ(sort_on(machine.open("gpu")), "gpu:0 atomic");
}

TEST_F(Tune, AutoWeighsTheStoredFigures) {
  const auto with = [&](auto change) {
    Tuning tuning = fast_gpu();
    change(tuning);
    runtime::store_tuning(tuning);
    return sort_on(machine.open("auto"));
  };
  EXPECT_EQ(sort_on(machine.open("auto")), "cpu");
  EXPECT_EQ(with([](Tuning&) {}), "gpu:0 ballot");
  EXPECT_EQ(with([](Tuning& slow) { slow.upload_bytes_per_second = 1e7; }), "cpu");
  EXPECT_EQ(with([](Tuning& slow) { slow.download_bytes_per_second = 1e7; }), "cpu");
  EXPECT_EQ(with([](Tuning& slow) { slow.submit_seconds = 2e-3; }), "cpu");
  EXPECT_EQ(with([](Tuning& slow) { slow.open_seconds = 1; }), "cpu");
  EXPECT_EQ(with([](Tuning& emulated) { emulated.software = true; }), "cpu");
  EXPECT_EQ(machine.opens, 0);
}

TEST_F(Tune, AutoOpensAGpuOnceManyCallsWouldHaveRepaidIt) {
  Tuning tuning = fast_gpu();
  tuning.open_seconds = 2e-3;
  runtime::store_tuning(tuning);
  const Device device = machine.open("auto");
  EXPECT_EQ(sort_on(device), "cpu");
  EXPECT_EQ(sort_on(device), "cpu");
  EXPECT_EQ(sort_on(device), "gpu:0 ballot");
}

TEST_F(Tune, MoreThreadsCountOnlyAsFarAsTheyScaled) {
  Tuning tuning = fast_gpu();
  tuning.threads = 2;
  const runtime::Workload work{.operation = runtime::Operation::Sort, .items = 1 << 24};
  EXPECT_NEAR(measured_gain(work, 32, tuning), 1 - 0.1, 1e-9);
  tuning.operations[0].sizes[1].cpu_seconds = 0.5;
  EXPECT_NEAR(measured_gain(work, 32, tuning), 1.0 / 32 - 0.1, 1e-9);
}

TEST_F(Tune, AnotherDriversTuningIsNotUsed) {
  Tuning tuning = fast_gpu();
  tuning.description += ", with an older driver";
  runtime::store_tuning(tuning);
  EXPECT_EQ(sort_on(machine.open("gpu")), "gpu:0 atomic");
  EXPECT_EQ(sort_on(machine.open("auto")), "cpu");
}

TEST_F(Tune, AFileThatIsCutOrAlteredAnywhereIsUsableOrPassedOver) {
  const Tuning tuning = fast_gpu();
  const std::string file = runtime::store_tuning(tuning);
  const std::string whole = tuning.json();
  std::mt19937_64 random(test_seed());
  std::size_t passed_over = 0;
  for (int round = 0; round < 300; ++round) {
    std::string damaged = whole;
    const std::size_t place = random() % whole.size();
    damaged[place] = "0-9x\"[]{},\xff"[random() % 11];
    if (round % 8 == 0) damaged.resize(place);
    std::ofstream(file) << damaged;
    const std::vector<Tuning> read = runtime::stored_tunings();
    passed_over += read.empty();
    for (const Tuning& usable : read) {
      EXPECT_FALSE(runtime::winners_of(usable).empty());
      EXPECT_GT(runtime::measured_gain({.one_core_seconds = 1}, 2, usable), -1e30);
    }
  }
  EXPECT_GT(passed_over, 100u);
}

}  // namespace
}  // namespace lockstep::testing
