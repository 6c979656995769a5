#include <sys/mman.h>

#include "apps/quality/input/clip.h"
#include "support/test_device.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace lockstep::testing {
namespace {

std::unique_ptr<quality::Clip> open_text(const std::string& text) {
  runtime::Descriptor file(memfd_create("clip", 0));
  EXPECT_EQ(pwrite(file.number(), text.data(), text.size(), 0), ssize_t(text.size()));
  return quality::open_y4m({std::move(file), "clip"});
}

std::string frames_of(const std::string& text) {
  const auto clip = open_text(text);
  std::vector<std::uint8_t> frame(clip->info.format.frame_bytes());
  std::string all;
  while (clip->read(frame)) all.append(frame.begin(), frame.end());
  return all;
}

TEST(Y4m, ReadsEveryChromaTag) {
  struct Case {
    std::string tag;
    Chroma chroma;
    std::uint32_t depth;
    std::size_t stored_bytes;  // Of 5x3.
  };
  for (const Case& c : std::vector<Case>{{"", Chroma::Yuv420, 8, 27},
                                         {"C420", Chroma::Yuv420, 8, 27},
                                         {"C420jpeg", Chroma::Yuv420, 8, 27},
                                         {"C420mpeg2", Chroma::Yuv420, 8, 27},
                                         {"C420paldv", Chroma::Yuv420, 8, 27},
                                         {"C420p9", Chroma::Yuv420, 9, 54},
                                         {"C420p10", Chroma::Yuv420, 10, 54},
                                         {"C411", Chroma::Yuv411, 8, 27},
                                         {"C422", Chroma::Yuv422, 8, 33},
                                         {"C422p14", Chroma::Yuv422, 14, 66},
                                         {"C444", Chroma::Yuv444, 8, 45},
                                         {"C444alpha", Chroma::Yuv444, 8, 60},
                                         {"C444p16", Chroma::Yuv444, 16, 90},
                                         {"Cmono", Chroma::Mono, 8, 15},
                                         {"Cmono12", Chroma::Mono, 12, 30},
                                         {"XYSCSS=422P10", Chroma::Yuv422, 10, 66},
                                         {"C444 XYSCSS=420JPEG", Chroma::Yuv444, 8, 45}}) {
    const FrameFormat format{5, 3, c.chroma, c.depth};
    const std::string text = "YUV4MPEG2 W5 H3 " + c.tag + "\nFRAME\n" +
                             std::string(c.stored_bytes, 'a') + "FRAME\n" +
                             std::string(c.stored_bytes, 'b');
    EXPECT_EQ(open_text(text)->info.format, format) << c.tag;
    EXPECT_EQ(frames_of(text),
              std::string(format.frame_bytes(), 'a') + std::string(format.frame_bytes(), 'b'));
  }
}

TEST(Y4m, ReadsExtensionsInterlacingAndFrameParameters) {
  const std::string text = "YUV4MPEG2 Cmono  Im XCOLORRANGE=FULL H1 A0:0 X" +
                           std::string(999, 'x') +
                           " F30000:1001 W2 \r\nFRAME Itip XK=V\n\n\nFRAME\r\nFR\n";
  EXPECT_EQ(open_text(text)->info.range, quality::SampleRange::Full);
  EXPECT_EQ(open_text(text)->info.frame_rate, 30000.0 / 1001);
  EXPECT_EQ(frames_of(text), "\n\nFR");
}

TEST(Y4m, NamesWhatIsWrong) {
  const std::string good = "YUV4MPEG2 W2 H2 Cmono\nFRAME\nabcd";
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"YUV4MPEG2 W2 H2", "header is truncated"},
           {"YUV4MPEG2 W2\n", "lacks the width or the height"},
           {"YUV4MPEG2 W-2 H2\n", "bad tag 'W-2'"},
           {"YUV4MPEG2 W2 H4294967298\n", "bad tag 'H4294967298'"},
           {"YUV4MPEG2 W2 H2 C410\n", "bad tag 'C410'"},
           {"YUV4MPEG2 W2 H2 C420p32\n", "must be 8 to 16"},
           {good + "FRA", "frame 1 is truncated, with 0 of its 4 bytes"},
           {good + "FRAME\n", "frame 1 is truncated, with 0"},
           {good + "FRAME\nabc", "frame 1 is truncated, with 3"},
           {good + "eFRAME\nabcd", "frame 1 does not start with a FRAME line"}}) {
    const std::string& bytes = text;
    EXPECT_TRUE(throws(Error::Kind::InvalidArgument, words, [&] { frames_of(bytes); }));
  }
  EXPECT_TRUE(
      throws(Error::Kind::Capacity, "limit", [] { open_text("YUV4MPEG2 W65536 H65536\n"); }));
}

TEST(Y4m, SurvivesFuzzing) {
  const std::vector<std::string> pieces = {
      " ",     "\n",   "FRAME", "FRAME\n",    " W",         " H",    " C",     " F",
      " X",    ":",    "0",     "-1",         "4294967295", "32768", "p16",    "mono",
      "alpha", "\r\n", "411",   " XYSCSS=42", {'\0'},       "1",     " W1 H1", "444"};
  std::mt19937_64 random(test_seed());
  int accepted = 0;
  constexpr int kRounds = 10000;
  for (int round = 0; round < kRounds; ++round) {
    std::string text = "YUV4MPEG2 W3 H2 F25:1 Ip C420 XA=B\nFRAME\n0123456789FRAME Ip\n9876543210";
    for (auto edits = 1 + random() % 4; edits > 0; --edits) {
      const std::size_t at = random() % (text.size() + 1);
      const auto edit = random() % 4;
      if (edit == 0) text.erase(at, random() % 8 == 0 ? text.size() : random() % 6);
      if (edit == 1) text.replace(at, 1, 1, char(random()));
      if (edit >= 2) text.replace(at, random() % 3, pieces[random() % pieces.size()]);
    }
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
    try {
      if (text.size() > 60 && open_text(text)->read({})) ++accepted;
    } catch (const Error&) {
      continue;
    }
  }
  // The mutations reach the frames, and the errors too.
  EXPECT_GT(accepted, kRounds / 10);
  EXPECT_LT(accepted, kRounds * 9 / 10);
}

}  // namespace
}  // namespace lockstep::testing
