// What `compare_clips` offers beyond the command's flags.
#include <fstream>

#include "apps/quality/clips.h"
#include "lockstep/ladder.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

class CompareClips : public ::testing::Test {
 protected:
  CompareClips() {
    write(reference_, clips_.reference);
    write(distorted_, clips_.distorted);
  }
  ~CompareClips() override {
    std::remove(reference_.c_str());
    std::remove(distorted_.c_str());
  }

  static void write(const std::string& path, const std::vector<Frame>& frames) {
    std::ofstream file(path, std::ios::binary);
    for (const Frame& frame : frames) file << std::string(frame.begin(), frame.end());
  }

  QualityScores compare(ClipOptions options) const {
    options.raw_format = clips_.format;
    return compare_clips(test_device(), reference_, distorted_, features_, options).scores;
  }

  const ClipPair clips_ = generated_clips({40, 24, Chroma::Yuv420, 8}, 9, test_seed());
  const QualityOptions features_{{"motion", "psnr"}};
  const std::string reference_ = ::testing::TempDir() + std::to_string(getpid()) + "-ref.yuv";
  const std::string distorted_ = ::testing::TempDir() + std::to_string(getpid()) + "-dis.yuv";
};

TEST_F(CompareClips, EveryPartHasTheWholeClipsScores) {
  const QualityScores whole = compare({});
  ASSERT_TRUE(same_bits(whole, measure(test_device(), clips_, features_)));
  for (std::uint64_t begin = 0; begin < 9; ++begin) {
    for (std::uint64_t end = begin + 1; end <= 10; ++end) {
      QualityScores expected = whole;
      const auto cut = [&](auto& list) {
        list = std::vector(list.begin() + long(begin), list.begin() + long(std::min(end, 9ul)));
      };
      cut(expected.frames);
      for (MetricScores& metric : expected.metrics) cut(metric.values);
      EXPECT_TRUE(same_bits(compare({.part_begin = begin, .part_end = end}), expected))
          << begin << " to " << end;
    }
  }
  EXPECT_TRUE(
      throws(Error::Kind::InvalidArgument, "no frame", [&] { compare({.part_begin = 9}); }));
}

TEST_F(CompareClips, ALadderGivesEachEncodeItsOwnScores) {
  const Ladder ladder =
      compare_ladder(test_device(), reference_, {distorted_, reference_, distorted_}, features_,
                     {.raw_format = clips_.format});
  ASSERT_EQ(ladder.encodes.size(), 3u);
  EXPECT_TRUE(same_bits(ladder.encodes[0].comparison.scores, compare({})));
  EXPECT_TRUE(same_bits(ladder.encodes[2].comparison.scores, compare({})));
  EXPECT_EQ(ladder.encodes[1].size, 9 * clips_.format.frame_bytes());
  const QualityGate lossless("psnr_y:min=60");
  EXPECT_TRUE(lossless.failure(ladder.encodes[0].comparison.scores));
  EXPECT_FALSE(lossless.failure(ladder.encodes[1].comparison.scores));
}

TEST(ConvexHull, KeepsOnlyThePointsThatNoMixOfOthersBeats) {
  const std::vector<RatePoint> points = {{4, 90}, {1, 60}, {3, 80}, {2, 80},
                                         {5, 89}, {0, 99}, {1, 50}};
  EXPECT_EQ(convex_hull(points), (std::vector<std::size_t>{1, 3, 0}));
}

TEST_F(CompareClips, ProgressCountsAndCanStopTheRun) {
  std::vector<std::uint64_t> seen;
  const auto note = [&](std::uint64_t frames, std::uint64_t expected) {
    EXPECT_EQ(expected, 7u);
    seen.push_back(frames);
    if (frames == 3) throw std::runtime_error("stop");
  };
  EXPECT_THROW(compare({.skip_distorted = 2, .on_progress = note}), std::runtime_error);
  EXPECT_EQ(seen, (std::vector<std::uint64_t>{1, 2, 3}));
}

}  // namespace
}  // namespace lockstep::testing
