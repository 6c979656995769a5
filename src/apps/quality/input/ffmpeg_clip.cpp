// Clips that come from an ffmpeg child, which decodes a file or converts another clip.
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cmath>

#include "apps/quality/frame_layout.h"
#include "apps/quality/input/clip.h"
#include "apps/quality/input/ffmpeg_filters.h"
#include "apps/quality/input/ffmpeg_process.h"
#include "apps/quality/input/streams.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

// Each frame comes out once, whatever its time. Times are renumbered, since muxers refuse equal
// ones. -sws_flags is for the scaler that ffmpeg adds if the size changes in mid-stream.
Arguments with_output(Arguments input, u32 stream, const std::string& filters, const char* muxer) {
  input.insert(input.end(), {"-map", fmt::format("0:v:{}", stream), "-vf", filters, "-sws_flags",
                             kExactScaling, "-fps_mode", "passthrough", "-bsf:v", "setts=ts=N",
                             "-strict", "-1", "-f", muxer, "pipe:1"});
  return input;
}

// Only peeks at the pipe while `keeps_start` holds, so that another ffmpeg can begin it again.
class StreamFeed final : public Feed {
 public:
  StreamFeed(ByteStream& stream, std::atomic<bool>& keeps_start)
      : stream_(stream), keeps_start_(keeps_start) {}

  std::span<const std::uint8_t> next() override {
    constexpr std::size_t kMaxKeptBytes = std::size_t{1} << 30;
    if (peeked_ > kMaxKeptBytes) keeps_start_ = false;
    if (keeps_start_) {
      const std::string_view bytes = stream_.peek(peeked_ + piece_.size()).substr(peeked_);
      peeked_ += bytes.size();
      return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
    }
    stream_.skip(std::exchange(peeked_, 0));
    return {piece_.data(), stream_.read(piece_)};
  }
  void cancel() const override { stream_.cancel(); }

 private:
  ByteStream& stream_;
  std::atomic<bool>& keeps_start_;
  std::size_t peeked_ = 0;
  std::array<std::uint8_t, std::size_t{16} << 10> piece_{};
};

class FrameFeed final : public Feed {
 public:
  explicit FrameFeed(Clip& clip) : clip_(clip), frame_(clip.info.format.frame_bytes()) {}
  std::span<const std::uint8_t> next() override {
    return {frame_.data(), clip_.read(frame_) ? frame_.size() : 0};
  }
  void cancel() const override { clip_.cancel(); }

 private:
  Clip& clip_;
  std::vector<std::uint8_t> frame_;
};

ClipInfo after(const Conversion& conversion, ClipInfo info) {
  info.format = conversion.format;
  info.range = conversion.range;
  if (!conversion.matrix.empty()) info.colours.matrix = conversion.matrix;
  return info;
}

// Y4M or raw YUV, converted.
class ConvertedClip final : public Clip {
 public:
  ConvertedClip(std::unique_ptr<Clip> clip, const Conversion& conversion)
      : clip_(std::move(clip)),
        process_(clip_->info.name,
                 with_output(raw_input(clip_->info.format), 0,
                             conversion_filters(clip_->info, conversion), "rawvideo"),
                 std::make_unique<FrameFeed>(*clip_)) {
    info = after(conversion, clip_->info);
    frames_ = open_raw(process_.take_output(), info);
  }

  bool read(std::span<std::uint8_t> start) override { return process_.read_frame(*frames_, start); }
  void cancel() const override { frames_->cancel(); }
  std::vector<std::string> close() override {
    process_.stop();
    return clip_->close();
  }

 private:
  std::unique_ptr<Clip> clip_;
  FfmpegProcess process_;
  std::unique_ptr<Clip> frames_;
};

// ffmpeg 5.1 cuts a byte off each chroma row of such a Y4M frame.
bool is_damaged_as_y4m(const FrameFormat& format) {
  const FrameLayout layout(format);
  return format.bit_depth > 8 && layout.chroma_samples != 0 && layout.shift_x != 0 &&
         format.width % 2 != 0;
}

// Its packets of 188 bytes each start with 'G', after a prefix of 4 in Blu-ray's variant.
bool is_transport_stream(ByteStream& stream) {
  const std::string_view start = stream.peek(389);
  const auto is_synced = [&](std::size_t first, std::size_t step) {
    return start[first] == 'G' && start[first + step] == 'G' && start[first + 2 * step] == 'G';
  };
  return start.size() == 389 && (is_synced(0, 188) || is_synced(4, 192));
}

bool is_rgb_format(std::string_view name) {
  for (const std::string_view part : {"rgb", "bgr", "gbr", "pal8", "bayer"}) {
    if (name.find(part) != std::string_view::npos) return true;
  }
  return false;
}

// A file that ffmpeg decodes. Its first frame tells what it holds; if that calls for another stream
// or a conversion, ffmpeg is started again, so that no frame is converted twice.
class DecodedClip final : public Clip {
 public:
  DecodedClip(std::string path, ByteStream stream, const ReadOptions& options)
      : path_(std::move(path)),
        stream_(std::move(stream)),
        strict_(options.strict),
        video_stream_(options.video_stream.value_or(0)),
        is_transport_stream_(is_transport_stream(stream_)) {
    ByteStream output = start_y4m();
    const u32 video_streams = process_->log().video_streams;
    if (video_streams != 0 && video_stream_ >= video_streams) {
      throw_error(ErrorKind::InvalidArgument, "{}: it has no video stream {}; the last is {}",
                  stream_.name(), video_stream_, video_streams - 1);
    }
    if (video_streams > 1 && !options.video_stream) {
      stop();
      video_stream_ = main_video_stream(path_, stream_);
      output = start_y4m();
    }
    if (output.peek(1).empty()) {
      process_->finish();
      throw_error(ErrorKind::InvalidArgument, "{}: ffmpeg finds no frame in it", output.name());
    }
    frames_ = open_y4m(std::move(output));
    describe(process_->log());
    if (is_damaged_as_y4m(info.format)) frames_ = open_raw(start(y4m_filters(), "rawvideo"), info);
  }

  void convert(const Conversion& conversion) {
    ByteStream output = start(conversion_filters(info, conversion), "rawvideo");
    info = after(conversion, info);
    frames_ = open_raw(std::move(output), info);
  }

  bool read(std::span<std::uint8_t> start) override {
    keeps_start_ = false;
    if (!process_->read_frame(*frames_, start)) return false;
    std::deque<DecodedFrame>& decoded = process_->log().frames;
    if (!decoded.empty()) check_format_holds(decoded.front());
    advance_clock(decoded.empty() ? std::nullopt : decoded.front().seconds);
    if (!decoded.empty()) decoded.pop_front();
    ++frames_read_;
    return true;
  }

  std::optional<double> frame_seconds() const override { return seconds_; }
  void cancel() const override { frames_->cancel(); }

  std::vector<std::string> close() override {
    std::vector<std::string> warnings;
    if (!change_.empty()) {
      warnings.push_back(fmt::format("{}; each frame is converted once, to {}", change_,
                                     info.format.description()));
    }
    if (const std::string& complaint = process_->log().first_error; !complaint.empty()) {
      warnings.push_back(fmt::format("{} may be damaged; ffmpeg says: {}", info.name, complaint));
    }
    return warnings;
  }

 private:
  void stop() {
    process_.reset();
    stream_.resume();
    if (keeps_start_) return;
    throw_error(ErrorKind::Capacity, "{}: its first GiB holds no frame; give it as a file",
                stream_.name());
  }

  ByteStream start(const std::string& filters, const char* muxer) {
    stop();
    const bool is_file = stream_.bytes_left().has_value();
    Arguments input =
        is_file ? file_input(path_) : Arguments{"-protocol_whitelist", "pipe", "-i", "pipe:0"};
    // A decoder that goes on past damage drops frames. But -xerror would also stop at each joint
    // between transport stream segments, so for those the log tells of damage instead.
    if (!is_transport_stream_) input.insert(input.begin(), "-xerror");
    const Arguments words =
        with_output(input, video_stream_, "showinfo=checksum=0," + filters, muxer);
    if (is_file) {
      process_ = std::make_unique<FfmpegProcess>(stream_.name(), words, stream_.descriptor());
    } else {
      process_ = std::make_unique<FfmpegProcess>(
          stream_.name(), words, std::make_unique<StreamFeed>(stream_, keeps_start_));
    }
    return process_->take_output();
  }

  // Waits for the first frame, or for the end.
  ByteStream start_y4m() {
    ByteStream output = start(y4m_filters(), "yuv4mpegpipe");
    output.peek(1);
    return output;
  }

  void describe(const FfmpegLog& log) {
    info = frames_->info;
    if (!log.frames.empty()) first_ = log.frames.front();
    info.expected_frames = std::llround(log.input_seconds * info.frame_rate);
    info.colours = log.colours.value_or(ColourTags{});
    info.is_rgb = is_rgb_format(first_.pixel_format);
    // An AVIF or HEIC image is in an MP4 container, with a brand of its own.
    info.is_image = log.container == "image2" || log.container.ends_with("_pipe") ||
                    (log.container == "mov" && info.expected_frames <= 1 && is_image_brand_);
    info.video_stream = video_stream_;
    info.has_other_streams = log.streams > 1;
  }

  static bool has_image_brand(ByteStream& stream) {
    const std::string_view start = stream.peek(12);
    return start.ends_with("ftypavif") || start.ends_with("ftypheic") ||
           start.ends_with("ftypheix") || start.ends_with("ftypmif1");
  }

  void check_format_holds(const DecodedFrame& frame) {
    if (!change_.empty()) return;
    if (frame.size == first_.size && frame.pixel_format == first_.pixel_format) return;
    change_ = fmt::format("{} changes from {} {} to {} {} at frame {}", info.name, first_.size,
                          first_.pixel_format, frame.size, frame.pixel_format, frames_read_);
    if (strict_) {
      throw_error(ErrorKind::InvalidArgument, "{}; convert it, or leave out --strict", change_);
    }
  }

  // A frame with no time, or whose time starts again at a joint, follows the one before. ffmpeg may
  // mend a joint a few frames late, and then the earlier offset fits again.
  void advance_clock(std::optional<double> stamp) {
    const double usual = info.frame_rate == 0 ? 0 : 1 / info.frame_rate;
    const double expected = frames_read_ == 0 ? 0 : seconds_ + usual;
    if (!stamp) {
      seconds_ = expected;
      return;
    }
    if (earlier_offset_ && std::abs(*stamp + *earlier_offset_ - expected) < usual / 2) {
      offset_ = std::exchange(earlier_offset_, std::nullopt);
    }
    if (!offset_ || *stamp + *offset_ <= seconds_) {
      earlier_offset_ = std::exchange(offset_, expected - *stamp);
    }
    seconds_ = *stamp + offset_.value_or(0);
  }

  std::string path_;
  ByteStream stream_;
  bool strict_;
  u32 video_stream_;
  bool is_transport_stream_;
  bool is_image_brand_ = has_image_brand(stream_);
  std::atomic<bool> keeps_start_ = true;
  std::unique_ptr<FfmpegProcess> process_;
  std::unique_ptr<Clip> frames_;
  DecodedFrame first_;
  u64 frames_read_ = 0;
  std::string change_;
  double seconds_ = 0;
  std::optional<double> offset_;  // From a frame's stamp to its time.
  std::optional<double> earlier_offset_;
};

}  // namespace

std::unique_ptr<Clip> open_with_ffmpeg(const std::string& path, ByteStream stream,
                                       const ReadOptions& options) {
  return std::make_unique<DecodedClip>(path, std::move(stream), options);
}

std::unique_ptr<Clip> converted(std::unique_ptr<Clip> clip, const Conversion& conversion) {
  const ClipInfo& info = clip->info;
  if (conversion.format == info.format && !conversion.crop && conversion.matrix.empty() &&
      (conversion.range == SampleRange::Full) == (info.range == SampleRange::Full)) {
    return clip;
  }
  if (auto* decoded = dynamic_cast<DecodedClip*>(clip.get())) {
    decoded->convert(conversion);
    return clip;
  }
  return std::make_unique<ConvertedClip>(std::move(clip), conversion);
}

}  // namespace lockstep::quality
