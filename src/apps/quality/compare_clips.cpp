// Scores one encode or many, in one loop over the reference's frames.
#include <algorithm>
#include <deque>

#include "apps/quality/compare/encode_scorer.h"
#include "apps/quality/compare/matching.h"
#include "lockstep/ladder.h"
#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep {
namespace quality {
namespace {

struct Rung {
  Source source;
  Match match;
  std::optional<ClipComparison> comparison = {};
  double seconds = 0;  // Zero if unknown.
};

// Encodes that need the same conversion of the reference. Only an RGB or still one has several.
using RungGroup = std::vector<Rung*>;

struct OpenClips {
  OpenClips(Source& source, const RungGroup& group)
      : reference(source.open(group.front()->match.reference)) {
    for (Rung* rung : group) distorted.push_back(rung->source.open(rung->match.distorted));
  }

  std::unique_ptr<Clip> reference;
  std::vector<std::unique_ptr<Clip>> distorted;
};

std::vector<ContentMatches> content_matches(Source& reference, const RungGroup& group,
                                            const ClipOptions& options,
                                            runtime::Counters& counters) {
  if (options.alignment != Alignment::Content) return std::vector<ContentMatches>(group.size());
  const OpenClips clips(reference, group);
  std::vector<Clip*> distorted;
  for (const auto& clip : clips.distorted) distorted.push_back(clip.get());
  return match_by_content(*clips.reference, distorted, options, counters);
}

std::size_t reference_bytes_wanted(u64 frame, const Schedule& schedule, std::size_t scored_bytes,
                                   std::size_t luma_bytes, bool has_motion) {
  if (schedule.options.alignment != Alignment::Number || schedule.scores(frame))
    return scored_bytes;
  if (frame < schedule.first) return 0;
  // The frames beside a scored one show whether the clips are in step.
  return has_motion || schedule.scores(frame + 1) || schedule.scores(frame - 1) ? luma_bytes : 0;
}

u64 expected_frames(const TrimmedClip& reference, const std::deque<EncodeScorer>& scorers,
                    const Schedule& schedule) {
  const u64 own = reference.expected_frames();
  if (schedule.options.alignment != Alignment::Number) return own;
  u64 longest = 0;
  for (const EncodeScorer& scorer : scorers) {
    longest = std::max(longest, scorer.frames().expected_frames());
  }
  return std::min(schedule.end, own == 0 || longest == 0 ? own + longest : std::min(own, longest));
}

void score_frames(TrimmedClip& reference, std::deque<EncodeScorer>& scorers,
                  const Schedule& schedule) {
  const u64 expected = expected_frames(reference, scorers, schedule);
  const auto& on_progress = schedule.options.on_progress;
  for (u64 number = 0; !std::ranges::all_of(scorers, &EncodeScorer::is_done); ++number) {
    const ReadFrame* original = reference.next();
    if (original == nullptr) return;
    bool is_used = false;
    for (EncodeScorer& scorer : scorers) {
      if (!scorer.is_done()) is_used |= scorer.take(reference, *original, number);
    }
    if (is_used && on_progress) on_progress(number + 1, expected);
  }
}

// A clip that was not read to its end has only its header's word, and raw YUV has no frame rate.
double seconds_of(const TrimmedClip& clip, double reference_rate) {
  if (const auto seconds = clip.duration()) return *seconds;
  const double rate = clip.info().frame_rate != 0 ? clip.info().frame_rate : reference_rate;
  const u64 frames = clip.frame_count().value_or(clip.info().expected_frames);
  return rate == 0 ? 0 : static_cast<double>(frames) / rate;
}

void score_group(const Device& device, Source& source, const RungGroup& group,
                 const QualityOptions& quality, const ClipOptions& options) {
  const Schedule schedule(options, Meter::reach_of(quality));
  const FrameFormat& format = group.front()->match.reference.format;
  std::vector<std::shared_ptr<Meter>> meters;
  try {
    while (meters.size() < group.size()) {
      meters.push_back(std::make_shared<Meter>(device, format, quality, schedule.first));
      // Under another alignment, each meter takes its own sequence of reference frames.
      if (options.alignment == Alignment::Number && meters.size() > 1)
        meters.back()->share_reference_work(*meters[0]);
    }
  } catch (const Error& error) {
    throw_error(error.kind(), "{}: {}", source.info().name, error.what());
  }

  runtime::Counters& counters = runtime::Access::chooser(device).counters();
  std::vector<ContentMatches> matches = content_matches(source, group, options, counters);
  const OpenClips clips(source, group);
  {
    const auto bytes_wanted = [&schedule, scored = meters[0]->bytes_read(),
                               luma = FrameLayout(format).luma_bytes(),
                               has_motion = meters[0]->sheet().has_motion()](u64 frame) {
      return reference_bytes_wanted(frame, schedule, scored, luma, has_motion);
    };
    TrimmedClip reference(*clips.reference, options.skip_reference, bytes_wanted,
                          Sampling::SomeRows, counters);
    std::deque<EncodeScorer> scorers;
    for (std::size_t i = 0; i < group.size(); ++i) {
      scorers.emplace_back(*clips.distorted[i], meters[i], std::move(matches[i]), schedule,
                           counters);
    }
    score_frames(reference, scorers, schedule);
    for (std::size_t i = 0; i < group.size(); ++i) {
      group[i]->comparison = scorers[i].finish(reference);
      group[i]->seconds = seconds_of(scorers[i].frames(), source.info().frame_rate);
    }
  }
  for (const std::string& warning : clips.reference->close()) warn(options, warning);
  for (const auto& clip : clips.distorted) {
    for (const std::string& warning : clip->close()) warn(options, warning);
  }
}

std::vector<Rung> score_rungs(const Device& device, const std::string& reference_path,
                              const std::vector<std::string>& paths, const QualityOptions& quality,
                              const ClipOptions& options) {
  if (std::ranges::count(paths, "-") + (reference_path == "-" ? 1 : 0) > 1) {
    throw_error(ErrorKind::InvalidArgument,
                "only one clip can be standard input; give the other as a file or a named pipe");
  }
  check_clip_options(options);
  for (const std::string& feature : quality.features) parse_feature(feature);

  Source reference = open_reference(reference_path, options);
  std::vector<Rung> rungs;
  for (const std::string& path : paths) {
    Source source = open_distorted(path, options);
    const Match match = match_clips(reference.info(), source.info(), options);
    rungs.push_back({std::move(source), match});
  }
  for (const Rung& first : rungs) {
    if (first.comparison) continue;
    RungGroup group;
    for (Rung& rung : rungs) {
      if (rung.match.reference == first.match.reference) group.push_back(&rung);
    }
    score_group(device, reference, group, quality, options);
  }
  return rungs;
}

}  // namespace
}  // namespace quality

ClipComparison compare_clips(const Device& device, const std::string& reference_path,
                             const std::string& distorted_path, const QualityOptions& quality,
                             const ClipOptions& options) {
  auto rungs = quality::score_rungs(device, reference_path, {distorted_path}, quality, options);
  return std::move(rungs.front().comparison.value());
}

Ladder compare_ladder(const Device& device, const std::string& reference_path,
                      const std::vector<std::string>& encode_paths, const QualityOptions& quality,
                      const ClipOptions& options) {
  if (encode_paths.empty()) throw_error(ErrorKind::InvalidArgument, "a ladder needs an encode");
  if (encode_paths.size() > kMaxEncodes) {
    throw_error(ErrorKind::Capacity,
                "{} encodes are past the limit of {}; score them in several runs",
                encode_paths.size(), kMaxEncodes);
  }
  Ladder ladder{reference_path, {}};
  for (auto& rung : quality::score_rungs(device, reference_path, encode_paths, quality, options)) {
    quality::Source& source = rung.source;
    std::uint64_t video_bytes = 0;
    try {
      video_bytes = source.video_bytes();
    } catch (const Error& error) {
      quality::warn(options,
                    fmt::format("{} has no bit rate: {}", source.info().name, error.what()));
    }
    ladder.encodes.push_back(
        {.file = source.path(),
         .format = source.info().format,
         .size = source.bytes(),
         .bit_rate = rung.seconds == 0 ? 0 : 8 * static_cast<double>(video_bytes) / rung.seconds,
         .comparison = std::move(rung.comparison.value())});
  }
  return ladder;
}

}  // namespace lockstep
