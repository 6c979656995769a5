// Work that frames share in a submit, and that encodes share in a ladder.
#include "apps/quality/clips.h"
#include "apps/quality/meter.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

TEST(Quality, SmallFramesOfAClipShareSubmits) {
  const ClipPair clips = generated_clips({21, 13, Chroma::Yuv420, 10}, 40, test_seed());
  const QualityOptions options{{"psnr", "motion=motion_five_frame_window=true"}};
  const Stats before = test_device().stats();
  const QualityScores scores = ClipFiles(clips).compare(test_device(), options);
  EXPECT_LE(test_device().stats().submits - before.submits, 4u);
  EXPECT_TRUE(same_bits(scores, measure(Device::open("cpu"), clips, options)));
}

// The first encode ends early, and the second passes over a frame.
TEST(Quality, MetersThatShareTheReferenceScoreAsTheyDoAlone) {
  const FrameFormat format{260, 36, Chroma::Mono, 8};
  const QualityOptions options{
      {"vif", "motion=motion_five_frame_window=true", "adm", "motion", "float_ssim=scale=2"}};
  const std::vector<Frame> reference = generated_clips(format, 5, test_seed()).reference;
  std::vector<std::shared_ptr<quality::Meter>> meters;  // Three that share, then three alone.
  for (int i = 0; i < 6; ++i) {
    meters.push_back(std::make_shared<quality::Meter>(test_device(), format, options, 0));
    if (i == 1 || i == 2) meters[i]->share_reference_work(*meters[0]);
  }
  for (int frame = 0; frame < 5; ++frame) {
    for (int i = 0; i < 6; ++i) {
      const Frame distorted = generated_clips(format, 5, test_seed() + i % 3).distorted[frame];
      if (i % 3 == 0 && frame >= 3) continue;
      const bool skips = i % 3 == 1 && frame % 2 == 1;
      meters[i]->take(reference[frame],
                      skips ? std::nullopt : std::optional<quality::Meter::Frame>(distorted));
    }
  }
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(same_bits(meters[i]->sheet().scores(), meters[i + 3]->sheet().scores())) << i;
  }
}

}  // namespace
}  // namespace lockstep::testing
