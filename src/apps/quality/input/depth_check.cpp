// Catches a clip that is read at the wrong depth, which would otherwise be clamped and scored.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "apps/quality/input/clip.h"
#include "kernel/dialect.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

using Words = std::span<const std::uint16_t>;

constexpr std::size_t kMaxStrayPercent = 1;

u32 bits_set_in(Words words) {
  std::uint16_t bits = 0;
  for (const std::uint16_t word : words) bits |= word;
  return bits;
}

u32 usual_depth_for(u32 bits) {
  return std::max(10u, (static_cast<u32>(std::bit_width(bits)) + 1) / 2 * 2);
}

// Two neighbouring 8-bit samples are close, while the two bytes of a deeper one are unrelated.
double mean_gap_between_bytes(Words words) {
  u64 gaps = 0;
  for (const std::uint16_t word : words) gaps += std::abs((word >> 8) - (word & 0xFF));
  return static_cast<double>(gaps) / static_cast<double>(words.size());
}

class DepthCheckedClip final : public Clip {
 public:
  DepthCheckedClip(std::unique_ptr<Clip> clip, bool is_raw)
      : clip_(std::move(clip)), is_raw_(is_raw) {
    info = clip_->info;
  }

  bool read(std::span<std::uint8_t> start) override {
    if (!clip_->read(start)) return false;
    const Words words(reinterpret_cast<const std::uint16_t*>(start.data()), start.size() / 2);
    if (!words.empty()) info.format.bit_depth == 8 ? check_bytes(words) : check_words(words);
    ++frames_;
    return true;
  }

  bool is_exhausted() override { return clip_->is_exhausted(); }
  void cancel() const override { clip_->cancel(); }

  std::vector<std::string> close() override {
    const u32 depth = info.format.bit_depth;
    if (strays_ != 0) {
      return {fmt::format("{}: {} sample{} above {}, the peak at {} bits, and read as the peak",
                          info.name, strays_, strays_ == 1 ? " is" : "s are", peak(), depth)};
    }
    if (looks_like_bytes_) {
      return {
          fmt::format("{}: its samples look like 8-bit ones, not {}; check -b", info.name, depth)};
    }
    if (is_raw_ && bits_seen_ != 0 && usual_depth_for(bits_seen_) < depth) {
      return {fmt::format("{}: its samples all fit in {} bits, but are read as {}; check -b",
                          info.name, usual_depth_for(bits_seen_), depth)};
    }
    return {};
  }

 private:
  static constexpr double kCloseBytes = 24;

  u32 peak() const { return (1u << info.format.bit_depth) - 1; }

  // In 10- or 12-bit video every second byte is below 16, and those between are spread evenly.
  void check_bytes(Words words) const {
    constexpr std::size_t kFewestWords = 64;
    if (words.size() < kFewestWords) return;
    if (std::ranges::any_of(words, [](std::uint16_t word) { return word >= 4096; })) return;
    const double gap = mean_gap_between_bytes(words);
    if (gap < 2 * kCloseBytes || gap > 224) return;
    throw_error(ErrorKind::InvalidArgument,
                "{}: frame {} is read as 8-bit, but every second byte is nearly zero; it is likely "
                "{}-bit, so give -b {}",
                info.name, frames_, usual_depth_for(bits_set_in(words)),
                usual_depth_for(bits_set_in(words)));
  }

  void check_words(Words words) {
    const u32 bits = bits_set_in(words);
    if (is_raw_ && info.format.bit_depth == 16 && bits_seen_ == 0) {
      // 8-bit video that was widened to 16 has equal bytes, or a low byte of zero.
      const double gap = mean_gap_between_bytes(words);
      looks_like_bytes_ = gap > 0 && gap < kCloseBytes && (bits & 0xFF) != 0;
    }
    bits_seen_ |= bits;
    if (bits <= peak()) return;
    const auto above = static_cast<std::size_t>(
        std::ranges::count_if(words, [most = peak()](std::uint16_t word) { return word > most; }));
    strays_ += above;
    if (above * 100 <= words.size() * kMaxStrayPercent) return;

    const bool is_bytes = is_raw_ && mean_gap_between_bytes(words) < kCloseBytes;
    const u32 likely = is_bytes ? 8 : usual_depth_for(bits);
    throw_error(ErrorKind::InvalidArgument,
                "{}: {}% of frame {}'s samples are above {}, the peak at {} bits; it is likely "
                "{}-bit{}, so {}",
                info.name, above * 100 / words.size(), frames_, peak(), info.format.bit_depth,
                likely, is_raw_ && likely == 16 ? " (or noisy 8-bit)" : "",
                is_raw_ ? fmt::format("give -b {}", likely) : "correct its header");
  }

  std::unique_ptr<Clip> clip_;
  bool is_raw_;
  u64 frames_ = 0;
  u64 strays_ = 0;
  u32 bits_seen_ = 0;
  bool looks_like_bytes_ = false;
};

}  // namespace

std::unique_ptr<Clip> with_depth_check(std::unique_ptr<Clip> clip, bool is_raw) {
  // A Y4M header that mistook the size of a sample would also misplace the next FRAME line.
  if (!is_raw && clip->info.format.bit_depth % 8 == 0) return clip;
  return std::make_unique<DepthCheckedClip>(std::move(clip), is_raw);
}

}  // namespace lockstep::quality
