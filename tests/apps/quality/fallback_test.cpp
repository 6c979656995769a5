#include "apps/quality/clips.h"
#include "support/faulty_gpu.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

// One thread and a long run of frames make the GPU worth its while.
TEST(QualityFallback, MotionSurvivesEachMoveBetweenCpuAndGpu) {
  const ClipPair clips = generated_clips({48, 32, Chroma::Mono, 8}, 3, test_seed());
  const QualityOptions options{{"motion", "ciede", "vif"}};
  FaultyMachine machine;
  const Device device = machine.open("auto");
  // Opens the GPU, so that `auto` no longer counts that cost.
  const Batch opener(device);
  QualityMeter meter(device, clips.format, options);
  QualityMeter on_cpu(Device::open("cpu"), clips.format, options);
  std::size_t frames = 0;
  const auto add_frame = [&] {
    const std::size_t i = frames++ % clips.reference.size();
    meter.add(clips.reference[i], clips.distorted[i]);
    on_cpu.add(clips.reference[i], clips.distorted[i]);
    return device.stats().device;
  };

  EXPECT_EQ(add_frame(), "cpu");
  while (add_frame() == "cpu") ASSERT_LT(frames, 100000u);
  EXPECT_EQ(add_frame(), "gpu:0");
  machine.fault = Fault::Submit;
  EXPECT_EQ(add_frame(), "cpu");
  EXPECT_EQ(add_frame(), "cpu");
  EXPECT_EQ(machine.warnings.size(), 1u);
  EXPECT_TRUE(same_bits(meter.scores(), on_cpu.scores()));
}

}  // namespace
}  // namespace lockstep::testing
