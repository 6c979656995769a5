// Viterbi's algorithm finds the cheapest path through the pairs of frames. A pair costs the
// logarithm of its thumbnails' distance, so only ratios count, however good the encode is. A step
// that repeats or loses frames costs extra, so a still scene stays in step.
#include "apps/quality/compare/content_aligner.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <list>

#include "apps/quality/compare/trimmed_clip.h"
#include "apps/quality/exact_math.h"
#include "apps/quality/frame_layout.h"

namespace lockstep::quality {
namespace {

// The reference frames that are searched, on each side of the best match so far.
constexpr u64 kFramesAhead = 600;
constexpr u64 kFramesBehind = 300;
// A match is final once this many later frames have been seen.
constexpr std::size_t kDecisionLag = 300;

constexpr double kNoiseDistance = 0.01;
// No encode is this far from its own picture, and also half its variance away.
constexpr double kUnlikeDistance = 150;
constexpr double kIrregularStepCost = 0.6;
constexpr double kLostFrameCost = 0.002;  // Prefers the nearest of several equal pictures.
constexpr double kOutsideRatio = 4;
constexpr double kImpossible = std::numeric_limits<double>::infinity();

// The reference's thumbnails, from `first` on.
struct ThumbnailWindow {
  u64 end() const { return first + thumbnails.size(); }

  std::deque<Thumbnail> thumbnails;
  u64 first = 0;
};

class PathFinder {
 public:
  // The reference frames that the next call of `add` looks at.
  u64 band_begin() const { return band_begin_; }
  u64 band_end() const { return band_begin_ + kFramesBehind + kFramesAhead + 1; }
  u64 frames() const { return path_.size() + undecided_.size(); }

  void add(const Thumbnail& frame, const ThumbnailWindow& reference) {
    const u64 end = std::min(band_end(), reference.end());
    const double unlike = std::max(kUnlikeDistance, frame.variance() / 2);
    Column column{.first = band_begin_};
    std::vector<double> totals;
    // The cheapest way to arrive by losing frames. The path starts just before frame 0.
    double jump = kImpossible;
    u64 jump_from = 0;
    for (u64 r = frames() == 0 ? 0 : undecided_.back().first; r < end; ++r) {
      const double before_gap = r == 0 ? kImpossible : total_before(r - 1);
      jump += kLostFrameCost;
      if (before_gap + kIrregularStepCost < jump) {
        jump = before_gap + kIrregularStepCost;
        jump_from = r - 2;
      }
      if (r < band_begin_) continue;

      const double distance =
          std::min(unlike, frame.distance(reference.thumbnails[r - reference.first]));
      // A frame that is like none, such as a slate, waits for free.
      const double repeat = total_before(r + 1) + (distance == unlike ? 0 : kIrregularStepCost);
      double cheapest = total_before(r);
      u64 from = r - 1;
      if (frames() != 0 && repeat < cheapest) std::tie(cheapest, from) = std::pair(repeat, r);
      if (jump < cheapest) std::tie(cheapest, from) = std::pair(jump, jump_from);
      totals.push_back(cheapest + exact_log(distance + kNoiseDistance));
      column.cells.push_back({static_cast<u32>(r - from),
                              static_cast<float>(distance == unlike ? kImpossible : distance)});
    }

    const auto best = std::ranges::min_element(totals);
    const u64 best_frame = band_begin_ + static_cast<u64>(best - totals.begin());
    band_begin_ = std::max(band_begin_ + kFramesBehind, best_frame) - kFramesBehind;
    totals_ = std::move(totals);
    undecided_.push_back(std::move(column));
    if (undecided_.size() == 2 * kDecisionLag) decide(kDecisionLag);
  }

  // `reference_frames` is absent if the reference goes on past the band.
  ContentMatches finish(std::optional<u64> reference_frames) {
    if (frames() == 0) return {};
    decide(undecided_.size());
    ContentMatches matches;
    for (const Step& step : path_) matches.emplace_back(step.frame);

    // The path had to put frames from before or after the reference on its first or last frame.
    // Only those are excused: a damaged frame within the clip is scored.
    std::size_t begin = 0;
    while (begin < path_.size() && is_unlike(path_[begin])) matches[begin++].reset();
    if (begin == path_.size()) return matches;
    const double first_limit = limit_for(path_[begin].frame);
    while (path_[begin].distance > first_limit) matches[begin++].reset();
    if (path_.back().frame + 1 != reference_frames) return matches;
    const double last_limit = limit_for(path_.back().frame);
    for (std::size_t i = path_.size() - 1; i > begin && path_[i].frame == path_[i - 1].frame; --i) {
      if (path_[i].distance <= last_limit && !is_unlike(path_[i])) break;
      matches[i].reset();
    }
    return matches;
  }

 private:
  struct Cell {
    u32 stride;      // From the reference frame that the distorted frame before has on this path.
    float distance;  // Infinite if they are unlike.
  };
  struct Column {
    u64 first = 0;
    std::vector<Cell> cells = {};
  };
  struct Step {
    u64 frame;
    double distance;
  };

  static bool is_unlike(const Step& step) { return step.distance == kImpossible; }

  // The cost of the best path that ends on the reference frame before `next`.
  double total_before(u64 next) const {
    if (frames() == 0) return next == 0 ? 0 : kImpossible;
    const u64 first = undecided_.back().first;
    if (next <= first || next - first > totals_.size()) return kImpossible;
    return totals_[next - 1 - first];
  }

  // A true repeat of that reference frame is within this distance of it.
  double limit_for(u64 frame) const {
    double nearest = kImpossible;
    for (const Step& step : path_) {
      if (step.frame == frame) nearest = std::min(nearest, step.distance);
    }
    return kOutsideRatio * (nearest + kNoiseDistance);
  }

  // Moves the oldest `count` columns to the path. Of equal ends, the one that went on wins.
  void decide(std::size_t count) {
    const auto best = std::min_element(totals_.rbegin(), totals_.rend());
    u64 frame = undecided_.back().first + static_cast<u64>(totals_.rend() - best) - 1;
    std::vector<Step> steps(undecided_.size());
    for (std::size_t i = steps.size(); i-- > 0;) {
      const Cell& cell = undecided_[i].cells.at(frame - undecided_[i].first);
      steps[i] = {frame, cell.distance};
      frame -= cell.stride;
    }
    for (Step& step : std::span(steps).first(count)) {
      // The best path may since have parted from the one that was decided.
      if (!path_.empty()) step.frame = std::max(step.frame, path_.back().frame);
      path_.push_back(step);
      undecided_.pop_front();
    }
  }

  u64 band_begin_ = 0;
  std::vector<double> totals_;  // For each cell of the latest column.
  std::deque<Column> undecided_;
  std::vector<Step> path_;
};

}  // namespace

std::vector<ContentMatches> match_by_content(Clip& reference, std::span<Clip* const> distorted,
                                             const ClipOptions& options,
                                             runtime::Counters& counters) {
  const auto luma = [bytes = FrameLayout(reference.info.format).luma_bytes()](u64) {
    return bytes;
  };
  TrimmedClip originals(reference, options.skip_reference, luma, Sampling::AllRows, counters);
  struct Search {
    std::size_t index;
    std::unique_ptr<TrimmedClip> frames;
    PathFinder finder;
  };
  std::list<Search> searches;
  for (Clip* clip : distorted) {
    searches.push_back({searches.size(),
                        std::make_unique<TrimmedClip>(*clip, options.skip_distorted, luma,
                                                      Sampling::AllRows, counters),
                        {}});
  }

  std::vector<ContentMatches> matches(distorted.size());
  ThumbnailWindow window;
  std::optional<u64> reference_frames;
  while (!searches.empty()) {
    // The search that lags goes next, so that one band of thumbnails serves them all.
    const auto search =
        std::ranges::min_element(searches, {}, [](Search& s) { return s.finder.band_begin(); });
    PathFinder& finder = search->finder;
    for (; window.first < finder.band_begin(); ++window.first) window.thumbnails.pop_front();
    while (!reference_frames && window.end() < finder.band_end()) {
      if (const ReadFrame* original = originals.next()) {
        window.thumbnails.push_back(original->thumbnail.value());
      } else {
        reference_frames = window.end();
      }
      if (options.on_progress)
        options.on_progress(finder.frames(), search->frames->expected_frames());
    }
    const bool wants_more = window.end() != 0 && finder.frames() < options.max_frames;
    if (const ReadFrame* frame = wants_more ? search->frames->next() : nullptr) {
      finder.add(frame->thumbnail.value(), window);
      if (options.on_progress)
        options.on_progress(finder.frames(), search->frames->expected_frames());
    } else {
      matches[search->index] = finder.finish(reference_frames);
      searches.erase(search);
    }
  }
  return matches;
}

}  // namespace lockstep::quality
