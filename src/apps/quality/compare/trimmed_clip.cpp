#include "apps/quality/compare/trimmed_clip.h"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep::quality {

TrimmedClip::TrimmedClip(Clip& clip, u64 skipped, std::function<std::size_t(u64)> bytes_wanted,
                         Sampling sampling, runtime::Counters& counters)
    : clip_(clip),
      skipped_(skipped),
      frames_(
          clip,
          [this, wanted = std::move(bytes_wanted)](u64 index) -> std::size_t {
            return index < skipped_ || is_counting_ ? 0 : wanted(index - skipped_);
          },
          sampling, counters) {}

u64 TrimmedClip::expected_frames() const {
  return std::max(clip_.info.expected_frames, skipped_) - skipped_;
}

const ReadFrame* TrimmedClip::take() {
  const ReadFrame* frame = frames_.next();
  has_ended_ = frame == nullptr;
  if (has_ended_) return nullptr;
  if (frame->seconds && latest_seconds_) latest_interval_ = *frame->seconds - *latest_seconds_;
  latest_seconds_ = frame->seconds;
  if (frames_.frames_taken() - 1 == skipped_) origin_seconds_ = frame->seconds.value_or(0);
  return frame;
}

const ReadFrame* TrimmedClip::next() {
  while (frames_.frames_taken() < skipped_) {
    if (take() == nullptr) return nullptr;
  }
  return take();
}

std::optional<double> TrimmedClip::start_seconds() const {
  if (!latest_seconds_) return std::nullopt;
  return *latest_seconds_ - origin_seconds_;
}

double TrimmedClip::end_seconds() {
  if (const ReadFrame* frame = following()) return frame->seconds.value_or(0) - origin_seconds_;
  return start_seconds().value_or(0) + std::max(latest_interval_, 1 / clip_.info.frame_rate);
}

std::string TrimmedClip::length() {
  is_counting_ = true;
  const double deadline = runtime::seconds_now() + kMaxCountingSeconds;
  while (!has_ended_ && runtime::seconds_now() < deadline) take();
  const u64 count = frames_.frames_taken();
  return fmt::format("{} has {}{} frame{}{}", clip_.info.name, has_ended_ ? "" : "at least ", count,
                     count == 1 ? "" : "s",
                     skipped_ == 0 ? "" : fmt::format(" ({} to skip)", skipped_));
}

std::optional<u64> TrimmedClip::frame_count() const {
  if (!has_ended_) return std::nullopt;
  return frames_.frames_taken();
}

std::optional<double> TrimmedClip::duration() const {
  if (!has_ended_ || !latest_seconds_ || clip_.info.frame_rate == 0) return std::nullopt;
  return *latest_seconds_ + 1 / clip_.info.frame_rate;
}

}  // namespace lockstep::quality
