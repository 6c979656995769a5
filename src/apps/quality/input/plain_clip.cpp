// Clips that are read directly: raw YUV, and Y4M, which adds a line before the clip and each frame.
#include <algorithm>
#include <array>
#include <charconv>
#include <locale>

#include "apps/quality/feature.h"
#include "apps/quality/input/clip.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

constexpr std::size_t kMaxLineBytes = std::size_t{64} << 10;
constexpr std::string_view kFrameMark = "FRAME";

class PlainClip final : public Clip {
 public:
  PlainClip(ByteStream stream, const ClipInfo& clip, bool is_y4m, bool has_alpha)
      : stream_(std::move(stream)), is_y4m_(is_y4m) {
    info = clip;
    try {
      frame_bytes_ = info.format.frame_bytes();
    } catch (const Error& error) {
      throw_error(error.kind(), "{}: {}", info.name, error.what());
    }
    if (has_alpha) frame_bytes_ += FrameLayout(info.format).luma_bytes();
    if (const auto bytes = stream_.bytes_left()) {
      info.expected_frames = *bytes / (frame_bytes_ + (is_y4m ? kFrameMark.size() + 1 : 0));
    }
  }

  bool read(std::span<std::uint8_t> start) override {
    if (stream_.peek(1).empty()) return false;
    if (is_y4m_ && !read_frame_line()) return false;
    std::size_t got = stream_.read(start);
    got += stream_.skip(frame_bytes_ - start.size());
    if (got != frame_bytes_) throw_truncated(got);
    ++frames_;
    return true;
  }

  bool is_exhausted() override { return stream_.peek(1).empty(); }
  void cancel() const override { stream_.cancel(); }

 private:
  // A frame's parameters cannot change its size, so they are passed over.
  bool read_frame_line() {
    const std::string line = stream_.read_line(kMaxLineBytes);
    const bool is_last = stream_.peek(1).empty();
    if (is_last && (line == "\n" || line == "\r\n")) return false;
    if (is_last && kFrameMark.starts_with(line.substr(0, kFrameMark.size()))) throw_truncated(0);
    if (line.starts_with(kFrameMark) && line.ends_with('\n') && line[kFrameMark.size()] <= ' ') {
      return true;
    }
    throw_error(ErrorKind::InvalidArgument,
                "{}: frame {} does not start with a FRAME line; the file is damaged or is not the "
                "{} that its header says, so write it again",
                info.name, frames_, info.format.description());
  }

  [[noreturn]] void throw_truncated(std::size_t got) const {
    throw_error(ErrorKind::InvalidArgument,
                "{}: frame {} is truncated, with {} of its {} bytes; {}", info.name, frames_, got,
                frame_bytes_,
                is_y4m_ ? "write the clip again, or stop before that frame with --frame_cnt"
                        : "check that the clip is " + info.format.description());
  }

  ByteStream stream_;
  bool is_y4m_;
  std::size_t frame_bytes_ = 0;
  std::uint64_t frames_ = 0;
};

std::optional<u32> whole_number(std::string_view text) {
  u32 number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

// "N:D" or "N". Zero stands for unknown.
std::optional<double> ratio(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  const auto above = whole_number(parts[0]);
  const auto below = parts.size() == 2 ? whole_number(parts[1]) : u32{1};
  if (!above || !below || parts.size() > 2) return std::nullopt;
  return *below == 0 ? 0 : static_cast<double>(*above) / *below;
}

class Y4mHeader {
 public:
  // Returns false if the tag is malformed. Unknown ones are allowed.
  bool read_tag(std::string_view tag) {
    const std::string_view value = tag.substr(1);
    switch (tag[0]) {
      case 'W':
        return (info.format.width = whole_number(value).value_or(0)) != 0;
      case 'H':
        return (info.format.height = whole_number(value).value_or(0)) != 0;
      case 'F':
        info.frame_rate = ratio(value).value_or(0);
        return ratio(value).has_value();
      case 'A':
        info.pixel_aspect = ratio(value).value_or(0);
        return true;
      case 'C':
        has_chroma_tag_ = true;
        return read_chroma(value);
      case 'X':
        read_extension(value);
        return true;
      default:
        return true;
    }
  }

  ClipInfo info;
  bool has_alpha = false;

 private:
  // Samples are scored as they are stored, so where the chroma is sited does not matter.
  bool read_chroma(std::string_view value) {
    constexpr std::array<std::string_view, 5> kNames = {"mono", "411", "420", "422", "444"};
    const auto* name =
        std::ranges::find_if(kNames, [&](std::string_view n) { return value.starts_with(n); });
    if (name == kNames.end()) return false;
    const auto chroma = static_cast<Chroma>(name - kNames.begin());
    std::string_view rest = value.substr(name->size());
    const bool is_alpha = chroma == Chroma::Yuv444 && rest == "alpha";
    std::optional<u32> depth = 8;
    if (!rest.empty() && !is_alpha && rest != "jpeg" && rest != "mpeg2" && rest != "paldv") {
      if (rest.starts_with('p')) {
        rest.remove_prefix(1);
      } else if (chroma != Chroma::Mono) {
        return false;
      }
      depth = whole_number(rest);
    }
    if (!depth) return false;
    has_alpha = is_alpha;
    info.format.chroma = chroma;
    info.format.bit_depth = *depth;
    return true;
  }

  void read_extension(std::string_view value) {
    constexpr std::string_view kOldChromaTag = "YSCSS=";
    if (value == "COLORRANGE=FULL") info.range = SampleRange::Full;
    if (value == "COLORRANGE=LIMITED") info.range = SampleRange::Limited;
    if (value.starts_with(kOldChromaTag) && !has_chroma_tag_) {
      std::string chroma(value.substr(kOldChromaTag.size()));
      for (char& c : chroma) c = std::tolower(c, std::locale::classic());
      read_chroma(chroma);
    }
  }

  bool has_chroma_tag_ = false;
};

}  // namespace

std::unique_ptr<Clip> open_y4m(ByteStream stream) {
  const auto refuse = [&](const std::string& cause) {
    return Error(ErrorKind::InvalidArgument,
                 fmt::format("{}: the Y4M header {}; write the clip again", stream.name(), cause));
  };
  const std::string line = stream.read_line(kMaxLineBytes);
  if (!line.starts_with(kY4mSignature)) throw refuse("is missing");
  if (!line.ends_with('\n')) throw refuse("is truncated, or longer than 64 KiB");

  Y4mHeader header;
  header.info.name = stream.name();
  const std::string_view tags = std::string_view(line).substr(kY4mSignature.size());
  for (const std::string_view tag : split(tags.substr(0, tags.find_first_of("\r\n")), ' ')) {
    if (tag.empty() || header.read_tag(tag)) continue;
    std::string shown(tag.substr(0, 40));
    std::ranges::replace(shown, '\0', '?');
    throw refuse(fmt::format("has the bad tag '{}'", shown));
  }
  if (header.info.format.width == 0 || header.info.format.height == 0) {
    throw refuse("lacks the width or the height");
  }
  return std::make_unique<PlainClip>(std::move(stream), header.info, true, header.has_alpha);
}

std::unique_ptr<Clip> open_raw(ByteStream stream, const ClipInfo& info) {
  return std::make_unique<PlainClip>(std::move(stream), info, false, false);
}

}  // namespace lockstep::quality
