// Clips that come from an ffmpeg child, which decodes a file or converts another clip.
#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <thread>

#include "apps/quality/frame_layout.h"
#include "apps/quality/input/clip.h"
#include "apps/quality/input/ffmpeg_process.h"
#include "runtime/cpu/start_thread.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

using Arguments = std::vector<std::string>;

constexpr std::string_view kExactScaling = "flags=bicubic+accurate_rnd+bitexact";

std::string pixel_format(Chroma chroma, u32 depth) {
  constexpr std::array kNames = {"gray", "yuv411p", "yuv420p", "yuv422p", "yuv444p"};
  const std::string name = kNames.at(static_cast<std::size_t>(chroma));
  return depth == 8 ? name : fmt::format("{}{}le", name, depth);
}

// ffmpeg keeps a clip's own format if it is among these, and otherwise takes the nearest.
std::string y4m_pixel_formats() {
  std::string formats = "yuv411p";
  for (const Chroma chroma : {Chroma::Yuv420, Chroma::Yuv422, Chroma::Yuv444, Chroma::Mono}) {
    for (const u32 depth : {8, 9, 10, 12, 14, 16}) {
      if (chroma != Chroma::Mono || depth != 14)
        formats.append("|").append(pixel_format(chroma, depth));
    }
  }
  return formats + "|yuvj420p|yuvj422p|yuvj444p";
}

// Each frame comes out once, whatever its time. Times are renumbered, since muxers refuse equal
// ones.
Arguments with_output(Arguments input, const std::string& filters, const char* muxer) {
  input.insert(input.end(), {"-map", "0:v:0", "-vf", filters, "-fps_mode", "passthrough", "-bsf:v",
                             "setts=ts=N", "-strict", "-1", "-f", muxer, "pipe:1"});
  return input;
}

// What a thread copies to ffmpeg's standard input.
class Feed {
 public:
  virtual ~Feed() = default;
  // Empty at the end.
  virtual std::span<const std::uint8_t> next() = 0;
  virtual void cancel() const = 0;
  virtual std::string complaint() const { return {}; }
};

class StreamFeed final : public Feed {
 public:
  explicit StreamFeed(ByteStream stream) : stream_(std::move(stream)) {}
  std::span<const std::uint8_t> next() override { return {piece_.data(), stream_.read(piece_)}; }
  void cancel() const override { stream_.cancel(); }

 private:
  ByteStream stream_;
  std::array<std::uint8_t, std::size_t{16} << 10> piece_{};
};

class FrameFeed final : public Feed {
 public:
  explicit FrameFeed(std::unique_ptr<Clip> clip)
      : clip_(std::move(clip)), frame_(clip_->info.format.frame_bytes()) {}
  std::span<const std::uint8_t> next() override {
    return {frame_.data(), clip_->read(frame_) ? frame_.size() : 0};
  }
  void cancel() const override { clip_->cancel(); }
  std::string complaint() const override { return clip_->complaint(); }

 private:
  std::unique_ptr<Clip> clip_;
  std::vector<std::uint8_t> frame_;
};

// Returns early if the reader has gone.
void copy_feed(Feed& feed, const runtime::Descriptor& to) {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  for (auto bytes = feed.next(); !bytes.empty(); bytes = feed.next()) {
    while (!bytes.empty()) {
      const ssize_t written = write(to.number(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) return;
      if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
  }
}

class FfmpegClip final : public Clip {
 public:
  FfmpegClip(const std::string& name, const Arguments& arguments, int input)
      : process_(std::in_place, name, arguments, input) {}

  FfmpegClip(const std::string& name, const Arguments& arguments, std::unique_ptr<Feed> feed)
      : feed_(std::move(feed)) {
    Pipe pipe;
    process_.emplace(name, arguments, pipe.reading.number());
    feeder_ = runtime::start_thread("feed ffmpeg", [this, to = std::move(pipe.writing)] {
      try {
        copy_feed(*feed_, to);
      } catch (const Cancelled&) {
      } catch (...) {
        feed_failure_ = std::current_exception();
      }
    });
  }

  ~FfmpegClip() override {
    process_.reset();
    stop_feeding();
  }

  void expect_y4m() {
    ByteStream output = process_->take_output();
    if (output.peek(1).empty()) {
      finish();
      throw_error(ErrorKind::InvalidArgument, "{}: ffmpeg finds no frame in it", output.name());
    }
    frames_ = open_y4m(std::move(output));
    info = frames_->info;
    info.expected_frames = std::llround(process_->input_seconds() * info.frame_rate);
  }

  void expect_raw(const ClipInfo& clip) {
    frames_ = open_raw(process_->take_output(), clip);
    info = clip;
  }

  bool read(std::span<std::uint8_t> start) override {
    try {
      if (frames_->read(start)) return true;
    } catch (const Error&) {
      // Half a frame means that ffmpeg died, and its own words say more.
      if (frames_->is_exhausted()) finish();
      throw;
    }
    finish();
    return false;
  }

  void cancel() const override { frames_->cancel(); }

  std::string complaint() const override {
    return feed_ && !feed_->complaint().empty() ? feed_->complaint() : process_->first_error();
  }

 private:
  void stop_feeding() {
    if (!feeder_.joinable()) return;
    feed_->cancel();
    feeder_.join();
  }

  // Call it once the output has ended. A failure of the feed is the cause of any other.
  void finish() {
    stop_feeding();
    if (feed_failure_) std::rethrow_exception(feed_failure_);
    process_->finish();
  }

  std::optional<FfmpegProcess> process_;
  std::unique_ptr<Clip> frames_;
  std::unique_ptr<Feed> feed_;
  std::exception_ptr feed_failure_;
  std::thread feeder_;
};

// ffmpeg 5.1 cuts a byte off each chroma row of such a Y4M frame.
bool is_damaged_as_y4m(const FrameFormat& format) {
  const FrameLayout layout(format);
  return format.bit_depth > 8 && layout.chroma_samples != 0 && layout.shift_x != 0 &&
         format.width % 2 != 0;
}

}  // namespace

std::unique_ptr<Clip> open_with_ffmpeg(const std::string& path, ByteStream stream) {
  const std::string name = stream.name();
  const std::string filters = fmt::format("scale={},format={}", kExactScaling, y4m_pixel_formats());
  if (!stream.bytes_left()) {
    const Arguments input = {"-protocol_whitelist", "pipe", "-i", "pipe:0"};
    auto clip = std::make_unique<FfmpegClip>(name, with_output(input, filters, "yuv4mpegpipe"),
                                             std::make_unique<StreamFeed>(std::move(stream)));
    clip->expect_y4m();
    if (!is_damaged_as_y4m(clip->info.format)) return clip;
    throw_error(ErrorKind::InvalidArgument, "{}: ffmpeg cannot decode {} from a pipe; give a file",
                name, clip->info.format.description());
  }

  // The prefix keeps a name from being an option or a protocol. One that ffmpeg would take for a
  // pattern of images, or that means this process's own file, is not shown to it at all.
  const bool hides_name = path.find('%') != std::string::npos || path == "-" ||
                          path.starts_with("/dev/") || path.starts_with("/proc/");
  const Arguments input = {"-protocol_whitelist", "file", "-i",
                           "file:" + (hides_name ? "/dev/stdin" : path)};
  auto clip = std::make_unique<FfmpegClip>(name, with_output(input, filters, "yuv4mpegpipe"),
                                           stream.descriptor());
  clip->expect_y4m();
  if (is_damaged_as_y4m(clip->info.format)) {
    const ClipInfo info = clip->info;
    clip = std::make_unique<FfmpegClip>(name, with_output(input, filters, "rawvideo"),
                                        stream.descriptor());
    clip->expect_raw(info);
  }
  return clip;
}

std::unique_ptr<Clip> convert_with_ffmpeg(std::unique_ptr<Clip> clip, const ClipInfo& wanted) {
  const FrameFormat& format = wanted.format;
  const auto range_of = [](const ClipInfo& c) {
    return c.range == SampleRange::Full ? "pc" : "tv";
  };
  ClipInfo info = clip->info;
  const Arguments input = {"-f",
                           "rawvideo",
                           "-pixel_format",
                           pixel_format(info.format.chroma, info.format.bit_depth),
                           "-video_size",
                           fmt::format("{}x{}", info.format.width, info.format.height),
                           "-i",
                           "pipe:0"};
  // ffmpeg 7's scaler takes every gray format for full range, so it is shown 4:4:4 instead.
  std::string filters;
  if (info.format.chroma == Chroma::Mono) {
    filters = fmt::format("scale=in_range=pc:out_range=pc,format={},",
                          pixel_format(Chroma::Yuv444, info.format.bit_depth));
  }
  const bool wants_mono = format.chroma == Chroma::Mono;
  filters +=
      fmt::format("scale={}:{}:{}:in_range={}:out_range={},format={}{}", format.width,
                  format.height, kExactScaling, range_of(info), range_of(wanted),
                  pixel_format(wants_mono ? Chroma::Yuv444 : format.chroma, format.bit_depth),
                  wants_mono ? ",extractplanes=y" : "");
  auto converted = std::make_unique<FfmpegClip>(info.name, with_output(input, filters, "rawvideo"),
                                                std::make_unique<FrameFeed>(std::move(clip)));
  info.format = format;
  converted->expect_raw(info);
  return converted;
}

}  // namespace lockstep::quality
