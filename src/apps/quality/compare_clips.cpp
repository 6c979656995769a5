#include <algorithm>
#include <array>
#include <cmath>

#include "apps/quality/frame_queue.h"
#include "apps/quality/input/read_ahead.h"
#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep {
namespace quality {
namespace {

// The longer clip may be an endless stream.
constexpr double kMaxCountingSeconds = 20;

void warn(const ClipOptions& options, const std::string& message) {
  if (options.on_warning) return options.on_warning(message);
  fmt::print(stderr, "lockstep: warning: {}\n", message);
}

void warn_of_unequal_tags(const ClipInfo& a, const ClipInfo& b, bool is_converted,
                          const ClipOptions& options) {
  if (a.frame_rate != 0 && b.frame_rate != 0 &&
      std::abs(a.frame_rate - b.frame_rate) > 1e-4 * a.frame_rate) {
    warn(options, fmt::format("the frame rates differ: {} has {:.5g} frames/s and {} has {:.5g}; "
                              "frames are paired by number, not by time",
                              a.name, a.frame_rate, b.name, b.frame_rate));
  }
  if ((a.range == SampleRange::Full) != (b.range == SampleRange::Full)) {
    constexpr std::array kNames = {"untagged (limited)", "limited", "full"};
    warn(options, fmt::format("the ranges differ: {} is {} range and {} is {}; {}", a.name,
                              kNames.at(static_cast<std::size_t>(a.range)), b.name,
                              kNames.at(static_cast<std::size_t>(b.range)),
                              is_converted ? "the conversion evens that out too"
                                           : "samples are compared as they are"));
  }
}

std::unique_ptr<Clip> made_to_match(std::unique_ptr<Clip> distorted, const ClipInfo& reference,
                                    const ClipOptions& options) {
  const std::string mismatch = fmt::format("{} is {}, but {} is {}", distorted->info.name,
                                           distorted->info.format.description(), reference.name,
                                           reference.format.description());
  if (options.strict) {
    throw_error(ErrorKind::InvalidArgument, "{}; convert it, or leave out --strict", mismatch);
  }
  auto converted = convert_with_ffmpeg(std::move(distorted), reference);
  warn(options, mismatch + "; converting it to match, with ffmpeg's bicubic scaler");
  return converted;
}

// Which frames of the trimmed clips are looked at.
struct Schedule {
  Schedule(const ClipOptions& clip_options, MotionReach reach)
      : options(clip_options),
        first(std::max<u64>(options.part_begin, reach.before) - reach.before),
        end(options.max_frames - std::min(options.part_end, options.max_frames) > reach.after
                ? options.part_end + reach.after
                : options.max_frames) {}

  bool scores(u64 frame) const {
    return frame >= options.part_begin && frame < std::min(options.part_end, end) &&
           frame % options.subsample == 0;
  }

  const ClipOptions& options;
  u64 first;  // Motion needs frames on each side of the part.
  u64 end;
};

// One clip, after its skipped frames.
class Side {
 public:
  Side(Clip& clip, u64 skipped, const Schedule& schedule, const Meter& meter, bool gives_motion,
       runtime::Counters& counters)
      : clip_(clip),
        skipped_(skipped),
        frames_(
            clip,
            [&, skipped, gives_motion](u64 index) -> std::size_t {
              if (index < skipped || index - skipped < schedule.first || is_counting_) return 0;
              if (schedule.scores(index - skipped)) return meter.bytes_read();
              return gives_motion ? FrameLayout(clip.info.format).luma_bytes() : 0;
            },
            counters) {}

  std::span<const std::uint8_t> next() {
    while (frames_.frames_taken() < skipped_) {
      if (frames_.next().empty()) return {};
    }
    return frames_.next();
  }

  u64 expected_frames() const { return std::max(clip_.info.expected_frames, skipped_) - skipped_; }

  // Reads to the end.
  std::string length() {
    is_counting_ = true;
    const double deadline = runtime::seconds_now() + kMaxCountingSeconds;
    bool ended = false;
    while (!ended && runtime::seconds_now() < deadline) ended = frames_.next().empty();
    const u64 count = frames_.frames_taken();
    return fmt::format("{} has {}{} frame{}{}", clip_.info.name, ended ? "" : "at least ", count,
                       count == 1 ? "" : "s",
                       skipped_ == 0 ? "" : fmt::format(" ({} to skip)", skipped_));
  }

 private:
  Clip& clip_;
  u64 skipped_;
  std::atomic<bool> is_counting_ = false;
  ReadAhead frames_;
};

void score_frames(FrameQueue& meter, Side& reference, Side& distorted, const Schedule& schedule) {
  const ClipOptions& options = schedule.options;
  u64 expected = reference.expected_frames();
  if (const u64 other = distorted.expected_frames(); other != 0) {
    expected = expected == 0 ? other : std::min(expected, other);
  }
  bool has_scored = false;
  for (u64 frame = 0; frame < schedule.end; ++frame) {
    const auto first = reference.next();
    const auto second = distorted.next();
    if (first.empty() || second.empty()) {
      if (!has_scored) break;
      if (first.empty() == second.empty()) return;
      return warn(options, fmt::format("the frame counts differ: {} and {}; {} were compared",
                                       reference.length(), distorted.length(), frame));
    }
    if (schedule.scores(frame)) {
      meter.take(first, second);
      has_scored = true;
    } else if (frame >= schedule.first) {
      meter.take(first, std::nullopt);
    }
    if (options.on_progress) options.on_progress(frame + 1, std::min(expected, schedule.end));
  }
  if (has_scored) return;
  throw_error(ErrorKind::InvalidArgument, "there is no frame to score: {} and {}",
              reference.length(), distorted.length());
}

}  // namespace
}  // namespace quality

ClipComparison compare_clips(const Device& device, const std::string& reference_path,
                             const std::string& distorted_path, const QualityOptions& quality,
                             const ClipOptions& options) {
  using namespace quality;
  if (reference_path == "-" && distorted_path == "-") {
    throw_error(ErrorKind::InvalidArgument,
                "only one clip can be standard input; give the other as a file or a named pipe");
  }
  if (options.subsample == 0)
    throw_error(ErrorKind::InvalidArgument, "subsample must be 1 or more");
  for (const std::string& feature : quality.features) parse_feature(feature);

  const std::unique_ptr<Clip> reference = open_clip(reference_path, options.raw_format);
  std::unique_ptr<Clip> distorted = open_clip(distorted_path, options.raw_format);
  const ClipInfo& info = reference->info;
  const Schedule schedule(options, Meter::reach_of(quality));
  std::shared_ptr<Meter> meter;
  try {
    meter = std::make_shared<Meter>(device, info.format, quality, schedule.first);
  } catch (const Error& error) {
    throw_error(error.kind(), "{}: {}", info.name, error.what());
  }
  const bool is_converted = distorted->info.format != info.format;
  if (is_converted) distorted = made_to_match(std::move(distorted), info, options);
  warn_of_unequal_tags(info, distorted->info, is_converted, options);

  FrameQueue queue(*meter);
  {
    runtime::Counters& counters = runtime::Access::chooser(device).counters();
    Side first(*reference, options.skip_reference, schedule, *meter, meter->sheet().has_motion(),
               counters);
    Side second(*distorted, options.skip_distorted, schedule, *meter, false, counters);
    score_frames(queue, first, second, schedule);
  }
  for (const Clip* clip : {reference.get(), distorted.get()}) {
    if (const std::string complaint = clip->complaint(); !complaint.empty()) {
      warn(options, fmt::format("{} may be damaged; ffmpeg says: {}", clip->info.name, complaint));
    }
  }
  return {info.format, info.frame_rate, queue.scores()};
}

}  // namespace lockstep
