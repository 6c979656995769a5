#include "apps/quality/compare/encode_scorer.h"

#include <cmath>

#include "apps/quality/compare/matching.h"
#include "runtime/errors.h"

namespace lockstep::quality {

EncodeScorer::EncodeScorer(Clip& distorted, std::shared_ptr<Meter> meter, ContentMatches matches,
                           const Schedule& schedule, runtime::Counters& counters)
    : meter_(std::move(meter)),
      matches_(std::move(matches)),
      schedule_(schedule),
      frames_(
          distorted, schedule.options.skip_distorted,
          [&schedule, bytes = meter_->bytes_read()](u64 frame) {
            return schedule.scores(frame) || schedule.options.alignment == Alignment::Time ? bytes
                                                                                           : 0;
          },
          Sampling::SomeRows, counters),
      is_done_(schedule.end == 0) {
  pairing_.alignment = schedule.options.alignment;
}

const ReadFrame* EncodeScorer::pending() {
  if (pending_ == nullptr && next_ < schedule_.end) pending_ = frames_.next();
  return pending_;
}

void EncodeScorer::score_pending(const ReadFrame& original, u64 number) {
  if (schedule_.scores(next_)) {
    queue_.take(original.bytes, pending_->bytes);
    scored_.push_back(next_);
    pairing_.reference_frames.push_back(number);
  } else if (next_ >= schedule_.first) {
    queue_.take(original.bytes, std::nullopt);
  }
  pending_ = nullptr;
  is_done_ = ++next_ == schedule_.end;
}

bool EncodeScorer::take(TrimmedClip& reference, const ReadFrame& original, u64 number) {
  if (pairing_.alignment == Alignment::Number) {
    take_by_number(reference, original, number);
  } else {
    take_aligned(reference, original, number);
  }
  return !reference_goes_on_;
}

void EncodeScorer::take_by_number(TrimmedClip& reference, const ReadFrame& original, u64 number) {
  if (pending() == nullptr) {
    is_done_ = reference_goes_on_ = true;
    return;
  }
  if (number >= schedule_.first) slips_.add(number, original.thumbnail, pending_->thumbnail);
  watch_timing(reference, number);
  score_pending(original, number);
}

EncodeScorer::Place EncodeScorer::place_by_content(u64 number) const {
  const std::optional<u64> match = next_ < matches_.size() ? matches_[next_] : std::nullopt;
  if (!match) return Place::Nowhere;
  return *match <= number ? Place::Here : Place::Later;
}

// A change of frame rate moves each picture to the nearest new time, so a frame may show one that
// starts up to half a frame later.
EncodeScorer::Place EncodeScorer::place_by_time(TrimmedClip& reference,
                                                const ReadFrame& original) const {
  const double start = frames_.start_seconds().value_or(0);
  const double end = reference.end_seconds();
  // Exactly half rounds up, even where times are in whole milliseconds.
  const auto reaches_next = [&](double interval) {
    return start + interval / 2 - std::min(0.0011, interval / 4) >= end;
  };
  const double interval = 1 / frames_.info().frame_rate;
  if (!reaches_next(interval)) return Place::Here;
  if (reaches_next(std::min(interval, end - reference.start_seconds().value_or(0))))
    return Place::Later;

  // The rate was lowered, and converters differ on which of these frames they keep.
  const ReadFrame* following = reference.following();
  if (following == nullptr || !following->thumbnail || !original.thumbnail ||
      !pending_->thumbnail) {
    return Place::Here;
  }
  const Thumbnail& picture = *pending_->thumbnail;
  return picture.distance(*original.thumbnail) <=
                 0.8 * picture.distance(*following->thumbnail) + 0.01
             ? Place::Here
             : Place::Later;
}

void EncodeScorer::take_aligned(TrimmedClip& reference, const ReadFrame& original, u64 number) {
  bool is_shown = false;
  while (pending() != nullptr) {
    const Place place = pairing_.alignment == Alignment::Time ? place_by_time(reference, original)
                                                              : place_by_content(number);
    if (place == Place::Later) break;
    if (place == Place::Nowhere) {
      if (schedule_.is_in_part(next_)) pairing_.unmatched.push_back(next_);
      pending_ = nullptr;
      is_done_ = ++next_ == schedule_.end;
      continue;
    }
    if (is_shown && schedule_.is_in_part(next_)) pairing_.repeated.push_back(next_);
    score_pending(original, number);
    is_shown = true;
  }
  if (is_shown) lost_in_a_row_ = 0;
  if (is_shown || is_done_) return;

  // A lost frame still counts towards the motion of those beside it.
  if (schedule_.is_in_part(next_)) pairing_.lost.push_back(number);
  const bool has_ended = pending_ == nullptr;
  if (next_ >= schedule_.first && (!has_ended || lost_in_a_row_ < schedule_.reach.after)) {
    queue_.take(original.bytes, std::nullopt);
  }
  ++lost_in_a_row_;
  if (!has_ended) return;
  if (!counting_deadline_) counting_deadline_ = runtime::seconds_now() + kMaxCountingSeconds;
  is_done_ = runtime::seconds_now() > *counting_deadline_;
}

void EncodeScorer::watch_timing(const TrimmedClip& reference, u64 number) {
  const ClipInfo& info = reference.info();
  const std::optional<double> expected = reference.start_seconds();
  const std::optional<double> found = frames_.start_seconds();
  if (!timing_warning_.empty() || !expected || !found || rates_differ(info, frames_.info())) return;
  if (std::abs(*found - *expected) * info.frame_rate < 0.75) return;
  timing_warning_ = fmt::format(
      "the timing differs: frame {} is at {:.3f} s in {} and at {:.3f} s in {}, so one has a "
      "variable frame rate or lost frames; frames are paired by number, unless you give --align "
      "time",
      number, *expected, info.name, *found, frames_.info().name);
}

void EncodeScorer::warn_of_slips(TrimmedClip& reference) {
  const ClipOptions& options = schedule_.options;
  if (!timing_warning_.empty()) warn(options, timing_warning_);
  if (const auto slip = slips_.finish()) {
    warn(options,
         fmt::format("the clips seem out of step: frame {0} of {1} matches frame {2} of {3} far "
                     "better than frame {0}; --align content pairs frames by their pictures",
                     slip->frame, frames_.info().name, slip->better_reference_frame,
                     reference.info().name));
  }
  if (reference_goes_on_ || (!is_done_ && pending() != nullptr)) {
    warn(options, fmt::format("the frame counts differ: {} and {}; {} were compared",
                              reference.length(), frames_.length(), next_));
  }
}

void EncodeScorer::warn_of_unscored_frames(const TrimmedClip& reference) const {
  if (pairing_.lost.empty() && pairing_.repeated.empty() && pairing_.unmatched.empty()) return;
  warn(schedule_.options,
       fmt::format("{} is not in step with {}; frames lost: {}, repeated: {}, with no match: {}",
                   frames_.info().name, reference.info().name, pairing_.lost.size(),
                   pairing_.repeated.size(), pairing_.unmatched.size()));
}

ClipComparison EncodeScorer::finish(TrimmedClip& reference) {
  if (scored_.empty() && !pairing_.unmatched.empty()) {
    throw_error(
        ErrorKind::InvalidArgument,
        "{}: no frame of it is like one near the start of {}; check the clips and any crop, "
        "or skip to where they meet with --frame_skip_ref",
        frames_.info().name, reference.info().name);
  }
  if (scored_.empty()) {
    throw_error(ErrorKind::InvalidArgument, "there is no frame to score: {} and {}",
                reference.length(), frames_.length());
  }
  if (pairing_.alignment == Alignment::Number) {
    warn_of_slips(reference);
  } else {
    const double deadline = runtime::seconds_now() + kMaxCountingSeconds;
    for (; pending() != nullptr && runtime::seconds_now() < deadline; ++next_) {
      if (schedule_.is_in_part(next_)) pairing_.unmatched.push_back(next_);
      pending_ = nullptr;
    }
    warn_of_unscored_frames(reference);
  }
  QualityScores scores = queue_.scores();
  scores.frames = scored_;
  return {reference.info().format, reference.info().frame_rate, std::move(scores), pairing_};
}

}  // namespace lockstep::quality
