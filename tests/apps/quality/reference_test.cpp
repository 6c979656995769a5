// Holds the plain reference to published figures, and the host's own arithmetic to the C library.
#include <complex>
#include <fstream>
#include <sstream>

#include "apps/quality/clips.h"
#include "apps/quality/exact_math.h"
#include "apps/quality/input/clip.h"
#include "apps/quality/math/direction_test.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

std::string data_file(const std::string& name) {
  const char* folder = std::getenv("LOCKSTEP_TEST_DATA");
  return std::string(folder != nullptr ? folder : "/nonexistent") + "/quality/" + name;
}

#define NEEDS_TEST_DATA()                                \
  if (!std::ifstream(data_file("ciede2000-sharma.tsv"))) \
  SKIP_OR_FAIL_IN_CI("LOCKSTEP_TEST_DATA has no quality folder")

std::vector<Frame> read_packed_clip(const std::string& name, FrameFormat& format) {
  setenv("PACKED_CLIP", data_file(name).c_str(), 1);
  const std::unique_ptr<FILE, int (*)(FILE*)> xz(popen("xz -dc -- \"$PACKED_CLIP\"", "r"), pclose);
  const auto clip = quality::open_y4m({runtime::Descriptor(dup(fileno(xz.get()))), name});
  format = clip->info.format;
  std::vector<Frame> frames;
  for (Frame frame(format.frame_bytes()); clip->read(frame);) frames.push_back(frame);
  return frames;
}

// The first values of a key in a log are those of its frames.
std::vector<double> logged_values(const std::string& name, const std::string& key) {
  std::ifstream log(data_file(name));
  std::vector<double> values;
  for (std::string word; log >> word && word != "\"pooled_metrics\":";) {
    if (word == '"' + key + "\":") log >> values.emplace_back();
  }
  return values;
}

TEST(QualityReference, ReproducesSharmasPairs) {
  NEEDS_TEST_DATA();
  std::ifstream table(data_file("ciede2000-sharma.tsv"));
  std::string heading;
  std::getline(table, heading);
  int pairs = 0;
  reference::Lab p{};
  reference::Lab q{};
  for (double number = 0, expected = 0;
       table >> number >> p.l >> p.a >> p.b >> q.l >> q.a >> q.b >> expected; ++pairs) {
    EXPECT_NEAR(reference::ciede2000(p, q), expected, 1e-4) << number;
    EXPECT_NEAR(reference::ciede2000(q, p), expected, 1e-4) << number;
  }
  EXPECT_EQ(pairs, 34);
}

// tests/cli/test_quality_scores.py holds the product to all twelve pairs.
TEST(QualityReference, MatchesLibvmafsLogs) {
  NEEDS_TEST_DATA();
  for (const std::string name :
       {"chelsea_small_420p8", "chelsea_blur_444p16", "astronaut_sharpen_420p8"}) {
    SCOPED_TRACE(name);
    ClipPair clips;
    clips.reference = read_packed_clip(name + ".ref.y4m.xz", clips.format);
    clips.distorted = read_packed_clip(name + ".dis.y4m.xz", clips.format);
    clips.reference.resize(2);
    const auto scores = reference_scores(clips);
    int compared = 0;
    for (const auto& [key, value] : scores[0]) {
      const bool is_neg = key.ends_with("_egl_1");
      const auto logged = logged_values(name + (is_neg ? ".neg.json" : ".json"), key);
      if (logged.empty()) continue;
      expect_close(value, logged[0], key);
      ++compared;
    }
    EXPECT_GE(compared, 19);
  }
}

TEST(ExactMath, DirectionTestRoundsAsFloatsDo) {
  std::mt19937_64 random(test_seed());
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const double degree = std::numbers::pi / 180;
  int swayed = 0;
  for (int i = 0; i < 20000; ++i) {
    const auto a = std::polar(std::exp2(between(9, 30)), between(0, 7));
    const auto b =
        std::polar(std::exp2(between(9, 30)), std::arg(a) + degree * between(0.9997, 1.0003));
    const i64 ax = std::lround(a.real()), ay = std::lround(a.imag());
    const i64 bx = std::lround(b.real()), by = std::lround(b.imag());
    const double along = float(ax * bx + ay * by);
    const double cosine_squared = float(std::pow(std::cos(degree), 2));
    const bool expected =
        along * along >= cosine_squared * float(ax * ax + ay * ay) * float(bx * bx + by * by);
    ASSERT_EQ(kernels::within_one_degree(i32(ax), i32(ay), i32(bx), i32(by)), expected);
    swayed +=
        expected != (double(ax * by - ay * bx) / double(ax * bx + ay * by) < std::tan(degree));
  }
  EXPECT_GT(swayed, 500);
}

TEST(ExactMath, AgreesWithTheCLibrary) {
  std::mt19937_64 random(test_seed());
  for (int i = 0; i < 20000; ++i) {
    const double x = std::uniform_real_distribution(-60.0, 60.0)(random) / (1 + i % 100);
    EXPECT_NEAR(quality::exact_exp(x) / std::exp(x), 1, 1e-15) << x;
    EXPECT_NEAR(quality::exact_log(std::exp(x)), std::log(std::exp(x)), 1e-15 * std::abs(x)) << x;
  }
  EXPECT_EQ(quality::exact_pow(0, 0.3), 0);
  EXPECT_EQ(quality::exact_pow(1, 0.3), 1);
  EXPECT_TRUE(std::isnan(quality::exact_pow(-0.1, 0.3)));
}

}  // namespace
}  // namespace lockstep::testing
