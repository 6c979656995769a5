// The features that VMAF v1 adds: CAMBI, SpEED, ADM's settings, and motion over five frames.
#include "apps/quality/clips.h"
#include "apps/quality/reference/cambi.h"
#include "apps/quality/reference/speed.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

constexpr const char* kWideMotion =
    "motion=motion_five_frame_window=true:motion_moving_average=true";

QualityScores measure_like_the_cpu(const ClipPair& clips, const QualityOptions& options) {
  static const Device cpu = Device::open("cpu", {.threads = 1});
  QualityScores scores = measure(test_device(), clips, options);
  EXPECT_TRUE(same_bits(scores, measure(cpu, clips, options)));
  return scores;
}

// A gradient from black to past the brightest visible step, with a ripple, specks and a noisy
// patch.
ClipPair banded_clip(const FrameFormat& format, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const int length = int(format.width + format.height);
  const int start = 3000 + int(random() % 1000);
  const Frame frame = draw_frame(format, [&](int x, int y, bool) {
    const int ramp = start + (x + y) * std::min(36000 / length, 24) + (x + y) / 97 % 8 * 4100;
    const int step = 64 * (1 + (x + y) / 61 % 4);
    const bool is_noisy = random() % 60 == 0 || (x % 150 > 120 && y % 90 > 10);
    return (ramp + std::abs(x % 46 - 23) * 9) / step * step + (is_noisy ? int(random() % 900) : 0);
  });
  return {format, {Frame(frame.size())}, {frame}};
}

void expect_cambi(const FrameFormat& format, const std::string& feature,
                  reference::CambiSettings settings = {}) {
  SCOPED_TRACE(format.description() + " " + feature);
  const ClipPair clips = banded_clip(format, test_seed());
  const double expected = reference::cambi(reference::Picture(format, clips.distorted[0]).planes[0],
                                           int(format.bit_depth), settings);
  EXPECT_GT(expected, 0.1);
  EXPECT_NEAR(measure_like_the_cpu(clips, {{feature}}).metrics[0].values[0], expected, 2e-3);
}

TEST(Quality, CambiMatchesTheReference) {
  expect_cambi({301, 75, Chroma::Yuv420, 8}, "cambi");
  expect_cambi({37, 530, Chroma::Mono, 10}, "cambi=cambi_vis_lum_threshold=1", {false, 1});
  expect_cambi({1027, 19, Chroma::Mono, 16}, "cambi");
  expect_cambi({400, 9, Chroma::Mono, 9}, "cambi");
}

TEST(Quality, CambiTakesItsWidestWindow) { expect_cambi({6825, 5, Chroma::Mono, 10}, "cambi"); }

TEST(Quality, CambiOfAnyShapeMatchesTheReference) {
  std::mt19937_64 random(test_seed());
  for (int round = 0; round < (on_cpu() ? 8 : 1); ++round) {
    expect_cambi({300 + std::uint32_t(random() % (on_cpu() ? 800 : 100)),
                  20 + std::uint32_t(random() % (on_cpu() ? 280 : 40)), Chroma::Mono,
                  8 + std::uint32_t(random() % 9)},
                 "cambi");
  }
}

TEST(Quality, CambiPassesOverSaturatedSamples) {
  const FrameFormat format{260, 8, Chroma::Mono, 16};
  const Frame frame = draw_frame(format, [](int x, int, bool) { return x / 20 % 2 * 65535; });
  EXPECT_EQ(measure_like_the_cpu({format, {frame}, {frame}}, {{"cambi"}})["cambi"].values[0], 0);
}

// The tests of libvmaf's logs halve a frame on Vulkan too.
TEST(Quality, CambiHalvesLargeFrames) {
  if (!on_cpu()) GTEST_SKIP() << "a 1080p frame is too slow to simulate";
  expect_cambi({1921, 1081, Chroma::Mono, 8}, "cambi=cambi_high_res_speedup=1080", {true, 0});
}

TEST(Quality, SpeedMatchesTheReference) {
  const std::string v1 =
      "speed_chroma=speed_nn_floor=0.1:speed_sigma_nn=0.19:speed_weight_var_mode=5";
  const std::tuple<FrameFormat, std::string, reference::SpeedSettings> cases[] = {
      {{421, 245, Chroma::Yuv444, 8}, "speed_chroma", {}},
      {{580, 170, Chroma::Yuv422, 16}, v1, {1, false, 0.19, 0.1, 0.25}},
      {{270, 411, Chroma::Yuv444, 10},
       v1 + ":speed_prescale=0.6:speed_prescale_method=bilinear",
       {0.6, true, 0.19, 0.1, 0.25}},
      {{700, 460, Chroma::Yuv420, 8}, "speed_chroma=speed_prescale=0.75", {0.75}}};
  for (const auto& [format, feature, settings] : cases) {
    SCOPED_TRACE(feature);
    const ClipPair clips = generated_clips(format, 1, test_seed());
    const QualityScores scores = measure_like_the_cpu(clips, {{feature}});
    const reference::Picture a(format, clips.reference[0]);
    const reference::Picture b(format, clips.distorted[0]);
    const double u = reference::speed(a.planes[1], b.planes[1], settings);
    const double v = reference::speed(a.planes[2], b.planes[2], settings);
    EXPECT_GT(std::min(u, v), 0.1);
    EXPECT_NEAR(scores.metrics[0].values[0], u, 2e-3);
    EXPECT_NEAR(scores.metrics[1].values[0], v, 2e-3);
    EXPECT_NEAR(scores.metrics[2].values[0], (u + v) / 2, 2e-3);
  }
}

// A model replaces a score of exactly zero, so it must mean that the planes have none.
TEST(Quality, SpeedIsZeroOnlyWithoutACovariance) {
  const FrameFormat format{250, 170, Chroma::Yuv444, 8};
  const auto plane = std::ptrdiff_t(format.frame_bytes() / 3);
  ClipPair clips = generated_clips(format, 3, test_seed());
  std::fill_n(clips.distorted[0].begin() + plane, plane, 128);
  std::fill_n(clips.reference[1].begin() + plane, 2 * plane, 90);
  clips.distorted[2] = clips.reference[2];
  const QualityScores scores =
      measure_like_the_cpu(clips, {{"speed_chroma=speed_weight_var_mode=5"}});
  const std::vector<double>& both = scores["speed_chroma_uv_wvm_5"].values;
  EXPECT_EQ(scores["speed_chroma_u_wvm_5"].values[0], 0);
  EXPECT_GT(both[0], 0.1);
  EXPECT_EQ(both[0], scores["speed_chroma_v_wvm_5"].values[0]);
  EXPECT_EQ(both[1], 0);
  EXPECT_GT(both[2], 0);
  EXPECT_LT(both[2], 1e-4);

  const ClipPair grey = generated_clips({20, 20, Chroma::Mono, 8}, 1, test_seed());
  EXPECT_EQ(measure(test_device(), grey, {{"speed_chroma"}})["speed_chroma_uv"].values[0], 0);
}

// Full-scale stripes make the largest cubes, at the one level that v1 weighs more than v0.6.1.
TEST(Quality, AdmTakesTheSettingsOfVmafV1) {
  const FrameFormat format{112, 96, Chroma::Mono, 8};
  ClipPair clips = generated_clips(format, 1, test_seed());
  for (std::vector<Frame>* clip : {&clips.reference, &clips.distorted}) {
    clip->push_back(draw_frame(format, [](int x, int, bool) { return (x + 3) / 8 % 2 * 65535; }));
  }
  const QualityScores scores = measure_like_the_cpu(
      clips, {{"adm=adm_csf_mode=2:adm_noise_weight=0.02:adm_dlm_weight=0.7"}});
  const auto blended = [](int level, bool is_diagonal) {
    return is_diagonal ? std::array{0.004302, 0.011778, 0.023918, 0.035901}[level]
                       : std::array{0.01183, 0.025026, 0.04295, 0.058621}[level];
  };
  for (std::size_t frame = 0; frame < 2; ++frame) {
    reference::AdmLevel all;
    for (const reference::AdmLevel& level : reference::adm(
             reference::Picture(format, clips.reference[frame]).planes[0],
             reference::Picture(format, clips.distorted[frame]).planes[0], 100, {blended, 0.02})) {
      all.reference += level.reference;
      all.restored += level.restored;
      all.additive += level.additive;
    }
    EXPECT_NEAR(scores["integer_adm3_csf_2_dlmw_0.7_nw_0.02"].values[frame],
                0.3 + (0.7 * all.restored - 0.3 * all.additive) / all.reference, 2e-4);
  }
}

TEST(Quality, WideMotionComparesFramesTwoApart) {
  const ClipPair clips = generated_clips({40, 24, Chroma::Mono, 8}, 6, test_seed());
  const QualityScores scores = measure_like_the_cpu(clips, {{kWideMotion, "motion"}});
  const auto luma = [&](int i) {
    return reference::Picture(clips.format, clips.reference[i]).planes[0];
  };
  std::array<double, 6> apart{};
  for (int i = 2; i < 6; ++i) apart[i] = reference::motion(luma(i - 2), luma(i));
  const std::array least = {
      apart[2], apart[2], apart[3], std::min(apart[2], apart[4]), std::min(apart[3], apart[5]),
      apart[5]};
  for (int i = 0; i < 6; ++i) {
    EXPECT_NEAR(scores["integer_motion2_mffw_mma"].values[i], i < 2 ? 0 : least[i], 2e-4);
    EXPECT_NEAR(scores["integer_motion3_mffw_mma"].values[i],
                (least[std::max(i - 1, 0)] + least[i]) / 2, 2e-4);
  }
  EXPECT_EQ(scores["integer_motion2"].values,
            measure(test_device(), clips, {{"motion"}})["integer_motion2"].values);
}

TEST(Quality, PartsWithWideMotionEqualTheWhole) {
  const ClipFiles files(generated_clips({20, 12, Chroma::Mono, 8}, 9, test_seed()));
  for (const char* feature :
       {kWideMotion, "motion=motion_moving_average=true", "motion=motion_five_frame_window=true"}) {
    const QualityScores whole = files.compare(test_device(), {{feature}});
    for (std::uint64_t frame = 0; frame < 9; ++frame) {
      ClipOptions options;
      options.part_begin = frame;
      options.part_end = frame + 1;
      for (const MetricScores& metric :
           files.compare(test_device(), {{feature}}, options).metrics) {
        EXPECT_EQ(metric.values, std::vector{whole[metric.key].values[frame]})
            << metric.key << " of frame " << frame;
      }
    }
  }
}

TEST(Quality, FramesThatVmafV1CannotScoreAreRefused) {
  using Kind = Error::Kind;
  const auto open = [](FrameFormat format, const std::string& feature) {
    return [=] { QualityMeter(test_device(), format, {{feature}}); };
  };
  EXPECT_TRUE(throws(Kind::InvalidArgument, "needs 216", open({215, 215}, "cambi")));
  EXPECT_TRUE(throws(Kind::Capacity, "add up to 6830", open({6826, 5}, "cambi")));
  EXPECT_NO_THROW(open({9249, 4320}, "cambi=cambi_high_res_speedup=1080")());
  EXPECT_TRUE(throws(Kind::Capacity, "or to 13569",
                     open({9250, 4320}, "cambi=cambi_high_res_speedup=1080")));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "needs 80 chroma", open({400, 159}, "speed_chroma")));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "no sensitivities",
                     open({64, 64}, "adm=adm_norm_view_dist=4")));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "nearest or bilinear",
                     open({400, 400}, "speed_chroma=speed_prescale_method=bicubic")));
}

}  // namespace
}  // namespace lockstep::testing
