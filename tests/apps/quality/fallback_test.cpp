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

TEST(QualityFallback, FramesInFlightAreScoredAgainOnTheCpu) {
  const ClipPair clips = generated_clips({96, 64, Chroma::Mono, 8}, 400, test_seed());
  const QualityOptions options{{"motion=motion_five_frame_window=true", "ciede", "vif"}};
  const ClipFiles files(clips);
  FaultyMachine machine;
  const Device device = machine.open("auto");
  const Batch opener(device);
  ClipOptions breaking;
  int frames_on_gpu = 0;
  breaking.on_progress = [&](std::uint64_t, std::uint64_t) {
    if (device.stats().device == "gpu:0" && ++frames_on_gpu == 40) machine.fault = Fault::Submit;
  };
  EXPECT_TRUE(same_bits(files.compare(device, options, breaking),
                        measure(Device::open("cpu"), clips, options)));
  EXPECT_GE(frames_on_gpu, 40);
  EXPECT_EQ(machine.warnings.size(), 1u);
}

}  // namespace
}  // namespace lockstep::testing
