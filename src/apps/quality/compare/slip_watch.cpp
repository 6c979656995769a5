#include "apps/quality/compare/slip_watch.h"

namespace lockstep::quality {

void SlipWatch::add(u64 frame, const std::optional<Thumbnail>& reference,
                    const std::optional<Thumbnail>& distorted) {
  constexpr std::size_t kNeighboursEachSide = 3;
  if (is_sure_) return;
  recent_.push_back({frame, reference, distorted});
  if (recent_.size() > 2 * kNeighboursEachSide + 1) recent_.pop_front();
  if (++unjudged_ > kNeighboursEachSide) judge(recent_[recent_.size() - unjudged_--]);
}

std::optional<SlipWatch::Slip> SlipWatch::finish() {
  while (unjudged_ > 0) judge(recent_[recent_.size() - unjudged_--]);
  return is_sure_ ? suspect_ : std::nullopt;
}

// One frame is enough if it is plainly another. A starved encoder also lags a little behind the
// motion, so a smaller gain must hold for several frames.
void SlipWatch::judge(const Pair& pair) {
  if (is_sure_ || !pair.reference || !pair.distorted) return;
  const double own = pair.distorted->distance(*pair.reference);
  double nearest = own;
  u64 nearest_frame = pair.frame;
  for (const Pair& other : recent_) {
    if (!other.reference) continue;
    const double distance = pair.distorted->distance(*other.reference);
    if (distance >= nearest) continue;
    nearest = distance;
    nearest_frame = other.frame;
  }
  if (own <= 2.5 * nearest + 0.05) {
    suspects_in_a_row_ = 0;
    return;
  }
  if (suspects_in_a_row_++ == 0) suspect_ = {pair.frame, nearest_frame};
  is_sure_ = suspects_in_a_row_ == 3 || own > 10 * nearest + 1;
}

}  // namespace lockstep::quality
