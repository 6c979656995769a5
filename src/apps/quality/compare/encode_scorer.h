#pragma once

#include <memory>

#include "apps/quality/compare/content_aligner.h"
#include "apps/quality/compare/schedule.h"
#include "apps/quality/compare/slip_watch.h"
#include "apps/quality/compare/trimmed_clip.h"
#include "apps/quality/frame_queue.h"

namespace lockstep::quality {

// Scores one distorted clip as the reference's frames go by.
class EncodeScorer {
 public:
  // `matches` is used under `Alignment::Content`.
  EncodeScorer(Clip& distorted, std::shared_ptr<Meter> meter, ContentMatches matches,
               const Schedule& schedule, runtime::Counters& counters);

  const TrimmedClip& frames() const { return frames_; }
  bool is_done() const { return is_done_; }

  // Scores each distorted frame that shows `original`, the reference's latest frame. Returns
  // false if, paired by number, the distorted clip has ended before it.
  bool take(TrimmedClip& reference, const ReadFrame& original, u64 number);
  // Call it once no scorer wants more of the reference. Gives the warnings.
  ClipComparison finish(TrimmedClip& reference);

 private:
  enum class Place { Here, Later, Nowhere };

  const ReadFrame* pending();
  Place place_by_content(u64 number) const;
  Place place_by_time(TrimmedClip& reference, const ReadFrame& original) const;
  void score_pending(const ReadFrame& original, u64 number);
  void take_by_number(TrimmedClip& reference, const ReadFrame& original, u64 number);
  void take_aligned(TrimmedClip& reference, const ReadFrame& original, u64 number);
  void watch_timing(const TrimmedClip& reference, u64 number);
  void warn_of_slips(TrimmedClip& reference);
  void warn_of_unscored_frames(const TrimmedClip& reference) const;

  std::shared_ptr<Meter> meter_;
  FrameQueue queue_{*meter_};
  ContentMatches matches_;
  const Schedule& schedule_;
  TrimmedClip frames_;

  const ReadFrame* pending_ = nullptr;  // Read, but not yet paired.
  u64 next_ = 0;                        // Its number.
  bool is_done_ = false;
  bool reference_goes_on_ = false;
  u64 lost_in_a_row_ = 0;
  std::optional<double> counting_deadline_;
  std::vector<u64> scored_;
  FramePairing pairing_;
  SlipWatch slips_;
  std::string timing_warning_;
};

}  // namespace lockstep::quality
