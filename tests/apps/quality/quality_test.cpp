#include <fstream>

#include "apps/quality/clips.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

using Kind = Error::Kind;

constexpr FrameFormat kSmall = {40, 24, Chroma::Yuv420, 8};

const Device& one_cpu_thread() {
  static const Device device = Device::open("cpu", {.threads = 1});
  return device;
}

QualityScores expect_right(const ClipPair& clips) {
  SCOPED_TRACE(clips.format.description());
  const QualityOptions options = every_feature(clips.format);
  QualityScores scores = measure(test_device(), clips, options);
  const auto expected = reference_scores(clips);
  EXPECT_EQ(scores.metrics.size(), expected[0].size());
  for (std::size_t frame = 0; frame < expected.size(); ++frame) {
    for (const auto& [key, value] : expected[frame]) {
      expect_close(scores[key].values.at(frame), value, key);
    }
  }
  EXPECT_TRUE(same_bits(scores, measure(one_cpu_thread(), clips, options)));
  return scores;
}

// A model of two support vectors, so that no test needs Netflix's files.
VmafModel small_model() {
  const std::string path = ::testing::TempDir() + "lockstep-model-" + std::to_string(getpid());
  std::ofstream(path) << R"({"model_dict": {"norm_type": "linear_rescale", "score_clip": [0, 100],
    "feature_names": ["VMAF_integer_feature_adm2_score", "VMAF_integer_feature_motion2_score",
                      "VMAF_integer_feature_vif_scale1_score"],
    "slopes": [0.02, 2, 0.05, 1], "intercepts": [-0.25, -1, 0, 0.125], "model":
    "svm_type nu_svr\nkernel_type rbf\ngamma 0.5\ntotal_sv 2\nrho -0.5\nSV\n1 1:1 3:0.75\n-0.25 2:0.5\n"}})";
  VmafModel model = VmafModel::open("path=" + path);
  std::remove(path.c_str());
  return model;
}

TEST(Quality, MatchesTheReferenceAtEveryDepthAndChroma) {
  for (const FrameFormat& format : {FrameFormat{67, 49, Chroma::Yuv420, 8},
                                    {64, 48, Chroma::Yuv422, 8},
                                    {51, 66, Chroma::Yuv411, 8},
                                    {65, 50, Chroma::Yuv422, 10},
                                    {49, 63, Chroma::Yuv444, 12},
                                    {53, 51, Chroma::Mono, 16},
                                    {55, 53, Chroma::Yuv420, 16}}) {
    expect_right(generated_clips(format, 2, test_seed()));
  }
}

// Wider and taller than the CPU's tiles, and as small as a frame may be.
TEST(Quality, MatchesTheReferenceAcrossTiles) {
  expect_right(generated_clips({17, 17, Chroma::Yuv420, 8}, 3, test_seed()));
  if (on_cpu()) expect_right(generated_clips({1001, 19, Chroma::Yuv420, 8}, 2, test_seed()));
  expect_right(generated_clips({18, 281, Chroma::Yuv420, 10}, 2, test_seed()));
}

// Wide enough for two strips, and so tall that a workgroup takes several steps.
TEST(Quality, StripsJoinUp) {
  const QualityOptions options{{"adm", "motion", "vif", "float_ssim"}};
  for (const FrameFormat& format :
       {FrameFormat{243, 17, Chroma::Mono, 10}, FrameFormat{17, 3075, Chroma::Mono, 8}}) {
    const ClipPair clips = generated_clips(format, 2, test_seed());
    EXPECT_TRUE(same_bits(measure(test_device(), clips, options),
                          measure(one_cpu_thread(), clips, options)))
        << format.description();
  }
}

TEST(Quality, MsSsimMatchesTheReference) {
  for (const FrameFormat& format :
       {FrameFormat{177, 176, Chroma::Mono, 8}, {176, 179, Chroma::Mono, 12}}) {
    const ClipPair clips = generated_clips(format, 1, test_seed());
    const QualityScores scores = measure(test_device(), clips, {{"float_ms_ssim"}});
    EXPECT_NEAR(scores["float_ms_ssim"].values[0],
                reference::ms_ssim(reference::Picture(format, clips.reference[0]).planes[0],
                                   reference::Picture(format, clips.distorted[0]).planes[0]),
                5e-6);
    EXPECT_TRUE(same_bits(scores, measure(one_cpu_thread(), clips, {{"float_ms_ssim"}})));
  }
}

TEST(Quality, SsimShrinksByEveryFactor) {
  for (std::uint32_t factor = 2; factor <= 10; ++factor) {
    const FrameFormat format{19 * factor + 1, 12 * factor, Chroma::Mono, factor % 2 ? 8u : 16u};
    const ClipPair clips = generated_clips(format, 1, test_seed());
    const QualityOptions options{{"float_ssim=scale=" + std::to_string(factor)}};
    const QualityScores scores = measure(test_device(), clips, options);
    EXPECT_NEAR(
        scores["float_ssim"].values[0],
        reference::ssim(reference::Picture(format, clips.reference[0]).planes[0],
                        reference::Picture(format, clips.distorted[0]).planes[0], int(factor)),
        5e-5)
        << factor;
    EXPECT_TRUE(same_bits(scores, measure(one_cpu_thread(), clips, options)));
  }
}

// Full-scale patterns make the largest terms, and random colours reach every hue and its opposite.
TEST(Quality, ExtremePicturesOverflowNothing) {
  const FrameFormat format{80, 64, Chroma::Yuv444, 16};
  std::mt19937_64 random(test_seed());
  const auto noise = [&](int, int, bool) { return int(random() % 65536); };
  const auto squares = [&](int side, int phase) {
    return draw_frame(format, [=](int x, int y, bool) {
      return (x / side + y / (side + 3) + phase) % 2 * 65535;
    });
  };
  expect_right({format,
                {squares(8, 0), squares(8, 1), draw_frame(format, noise)},
                {squares(8, 1), squares(1, 0), draw_frame(format, noise)}});
}

// Faint grain on white puts many variances near VIF's threshold, where floats are least precise.
TEST(Quality, VifJudgesFlatnessExactlyAtSmallScales) {
  const FrameFormat format{128, 96, Chroma::Mono, 8};
  std::mt19937_64 random(test_seed());
  for (int round = 0; round < (on_cpu() ? 24 : 1); ++round) {
    const int grain = round % 2 == 0 ? 7000 : 14000;
    const auto draw = [&] {
      return draw_frame(format, [&](int, int, bool) { return 65000 - int(random() % grain); });
    };
    const ClipPair clips{format, {draw()}, {draw()}};
    const QualityScores scores = measure(test_device(), clips, {{"vif"}});
    const auto expected =
        reference::vif(reference::Picture(format, clips.reference[0]).planes[0],
                       reference::Picture(format, clips.distorted[0]).planes[0], 100);
    EXPECT_NEAR(scores["integer_vif_scale2"].values[0], expected[2], 2e-4);
    EXPECT_NEAR(scores["integer_vif_scale3"].values[0], expected[3], 2e-4);
  }
}

TEST(Quality, SamplesAboveThePeakReadAsThePeak) {
  const FrameFormat format{40, 24, Chroma::Yuv420, 10};
  ClipPair clips = generated_clips(format, 1, test_seed());
  for (std::size_t i = 1; i < format.frame_bytes(); i += 14) clips.distorted[0][i] = 0xFF;
  expect_right(clips);
}

TEST(Quality, EqualFramesScorePerfectly) {
  ClipPair clips = generated_clips(kSmall, 1, test_seed());
  clips.reference.emplace_back(kSmall.frame_bytes(), 16);
  clips.distorted = clips.reference;
  const QualityScores scores = expect_right(clips);
  EXPECT_EQ(scores["float_ssim"].values, std::vector(2, 1.0));
  EXPECT_EQ(scores["psnr_cr"].values, std::vector(2, 60.0));
  EXPECT_EQ(scores["ciede2000"].values, std::vector(2, std::numeric_limits<double>::infinity()));
  EXPECT_EQ(scores["integer_vif_scale0"].values[1], 1.0);
}

TEST(Quality, AnyShapeGivesTheCpusBits) {
  std::mt19937_64 random(test_seed());
  for (int round = 0; round < (on_cpu() ? 8 : 3); ++round) {
    const FrameFormat format{17 + std::uint32_t(random() % (on_cpu() ? 520 : 60)),
                             17 + std::uint32_t(random() % (on_cpu() ? 150 : 30)),
                             Chroma(random() % 5), 8 + std::uint32_t(random() % 9)};
    const ClipPair clips = generated_clips(format, 2, random());
    const Device device = on_cpu() ? open_test_device({.threads = 2u + round % 5}) : test_device();
    EXPECT_TRUE(same_bits(measure(device, clips, every_feature(format)),
                          measure(one_cpu_thread(), clips, every_feature(format))))
        << format.description();
  }
}

// A change to the arithmetic changes this digest, and every stored score with it.
// Runs of this suite differ in vector width and in the C library's code paths, and share only this.
TEST(Quality, BitsAreThoseOfEveryOtherMachine) {
  std::uint64_t digest = 0;
  for (const FrameFormat& format :
       {FrameFormat{181, 177, Chroma::Yuv420, 8}, {75, 41, Chroma::Yuv422, 10}}) {
    const QualityOptions options{
        {"psnr", "ciede", "float_ssim=scale=3", format.bit_depth == 8 ? "float_ms_ssim" : "vif"},
        {small_model()}};
    const ClipPair clips = generated_clips(format, format.bit_depth == 8 ? 1 : 3, 1);
    const QualityScores scores = measure(test_device(), clips, options);
    for (const MetricScores& metric : scores.metrics) {
      for (const double value : metric.values) {
        digest = (std::rotl(digest, 23) ^ std::bit_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15;
      }
    }
  }
  EXPECT_EQ(digest, 6971218758011363915u);
}

TEST(Quality, ModelIsAppliedToEachFramesFeatures) {
  const QualityScores scores =
      measure(test_device(), generated_clips(kSmall, 3, test_seed()), {.models = {small_model()}});
  for (std::size_t i = 0; i < 3; ++i) {
    const double adm = 2 * scores["integer_adm2"].values[i] - 1;
    const double motion = 0.05 * scores["integer_motion2"].values[i];
    const double vif = scores["integer_vif_scale1"].values[i] + 0.125;
    const auto near = [&](double a, double b, double c) {
      return std::exp(-0.5 * std::pow(std::hypot(adm - a, motion - b, vif - c), 2));
    };
    EXPECT_NEAR(scores["vmaf"].values[i],
                (near(1, 0, 0.75) - 0.25 * near(0, 0.5, 0) + 0.5 + 0.25) / 0.02, 1e-10);
  }
}

TEST(Quality, PartsOfAClipJoinIntoTheWhole) {
  const ClipPair clips = generated_clips(kSmall, 6, test_seed());
  const QualityOptions options{{"psnr"}, {small_model()}};
  const QualityScores whole = measure(test_device(), clips, options);
  QualityScores joined;
  for (const auto& [begin, end] : {std::pair{0, 1}, {1, 4}, {4, 6}}) {
    QualityMeter meter(test_device(), kSmall, options, std::max(begin - 1, 0));
    if (begin > 0) meter.skip(clips.reference[begin - 1]);
    for (int i = begin; i < end; ++i) meter.add(clips.reference[i], clips.distorted[i]);
    if (end < 6) meter.skip(clips.reference[end]);

    const QualityScores part = meter.scores();
    joined.metrics.resize(part.metrics.size());
    std::ranges::copy(part.frames, std::back_inserter(joined.frames));
    for (std::size_t i = 0; i < part.metrics.size(); ++i) {
      joined.metrics[i].key = part.metrics[i].key;
      std::ranges::copy(part.metrics[i].values, std::back_inserter(joined.metrics[i].values));
    }
  }
  EXPECT_TRUE(same_bits(joined, whole));
}

TEST(Quality, FramesInBuffersScoreAsOnTheHost) {
  const ClipPair clips = generated_clips({41, 23, Chroma::Yuv420, 10}, 4, test_seed());
  const QualityOptions options = every_feature(clips.format);
  const auto on_device = [](const Frame& frame) {
    return Buffer<std::uint8_t>(test_device(), frame);
  };
  QualityMeter meter(test_device(), clips.format, options);
  QualityMeter on_host(one_cpu_thread(), clips.format, options);
  on_host.add(clips.reference[0], clips.distorted[0]);
  on_host.skip(clips.reference[1]);
  on_host.add(clips.reference[2], clips.distorted[2]);
  on_host.add(clips.reference[3], clips.distorted[3]);

  Batch batch(test_device());
  meter.add(batch, on_device(clips.reference[0]), on_device(clips.distorted[0]));
  meter.skip(batch, on_device(clips.reference[1]));
  meter.add(batch, on_device(clips.reference[2]), on_device(clips.distorted[2]));
  EXPECT_TRUE(meter.scores().frames.empty());
  const Stats before = test_device().stats();
  batch.run();
  EXPECT_EQ(test_device().stats().submits, before.submits + 1);
  {
    Batch dropped(test_device());
    meter.add(dropped, on_device(clips.reference[0]), on_device(clips.distorted[1]));
  }
  meter.add(clips.reference[3], clips.distorted[3]);
  EXPECT_TRUE(same_bits(meter.scores(), on_host.scores()));
}

TEST(Quality, AFrameCostsOneUploadAndOneSubmitAndNoAllocation) {
  const ClipPair clips = generated_clips(kSmall, 2, test_seed());
  QualityMeter meter(test_device(), kSmall, {{"psnr", "ciede", "float_ssim"}, {small_model()}});
  meter.add(clips.reference[0], clips.distorted[0]);
  const Stats before = test_device().stats();
  meter.add(clips.reference[1], clips.distorted[1]);
  const Stats after = test_device().stats();
  EXPECT_EQ(after.allocations, before.allocations);
  if (on_cpu()) return;
  EXPECT_EQ(after.submits, before.submits + 1);
  EXPECT_EQ(after.bytes_uploaded - before.bytes_uploaded, 2 * kSmall.frame_bytes());
  EXPECT_LT(after.bytes_downloaded - before.bytes_downloaded, 1024u);
}

TEST(Quality, BadCallsAreRefused) {
  const auto open = [](FrameFormat format, const std::vector<std::string>& features) {
    return [=] { QualityMeter(test_device(), format, {features}); };
  };
  EXPECT_TRUE(throws(Kind::InvalidArgument, "16x16 is too small for adm", open({16, 16}, {"adm"})));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "needs 176", open({400, 175}, {"float_ms_ssim"})));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "needs 11", open({10, 99}, {"float_ssim"})));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "empty", open({0, 16}, {"psnr"})));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "8 to 16", open({8, 8, Chroma::Mono, 17}, {"psnr"})));
  EXPECT_TRUE(throws(Kind::Capacity, "limit", open({32769, 8}, {"psnr"})));
  EXPECT_TRUE(throws(Kind::Capacity, "limit", open({16385, 16384}, {"psnr"})));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "no feature 'niqe'", open(kSmall, {"niqe"})));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "nothing to score", open(kSmall, {})));
  EXPECT_TRUE(throws(Kind::InvalidArgument, "key 'psnr_y'",
                     open(kSmall, {"psnr", "psnr=enable_chroma=false"})));

  QualityMeter meter(test_device(), kSmall, {{"psnr"}});
  const Frame whole(kSmall.frame_bytes());
  const Frame cut(whole.size() - 1);
  EXPECT_TRUE(
      throws(Kind::InvalidArgument, "distorted frame has 1439", [&] { meter.add(whole, cut); }));
  Batch batch(test_device());
  const Buffer<std::uint8_t> small(test_device(), cut);
  EXPECT_TRUE(throws(Kind::InvalidArgument, "needs 1440", [&] { meter.add(batch, small, small); }));
  Batch elsewhere(one_cpu_thread());
  EXPECT_TRUE(
      throws(Kind::InvalidArgument, "another Device", [&] { meter.skip(elsewhere, small); }));
  EXPECT_TRUE(meter.scores().frames.empty());
  EXPECT_TRUE(throws(Kind::InvalidArgument, "no score 'vmaf'", [&] { meter.scores()["vmaf"]; }));
}

}  // namespace
}  // namespace lockstep::testing
