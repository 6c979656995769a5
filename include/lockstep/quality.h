// Video quality metrics that match libvmaf's. docs/quality.md has the details.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/batch.h"

namespace lockstep {

namespace quality {
struct Model;
class Meter;
}  // namespace quality

inline constexpr std::uint32_t kMaxFrameSide = 32768;
inline constexpr std::uint64_t kMaxFramePixels = std::uint64_t{16384} * 16384;

enum class Chroma { Mono, Yuv411, Yuv420, Yuv422, Yuv444 };

/// A frame is laid out as in a raw YUV file: the Y, Cb and Cr planes, with no padding. Chroma sizes
/// round up. Above 8 bits a sample is two bytes, low first.
struct FrameFormat {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  Chroma chroma = Chroma::Yuv420;
  std::uint32_t bit_depth = 8;  ///< 8 to 16.

  std::size_t frame_bytes() const;
  /// Such as "1920x1080 4:2:0 10-bit".
  std::string description() const;
  bool operator==(const FrameFormat&) const = default;
};

/// A libvmaf JSON model.
class VmafModel {
 public:
  /// Takes what the vmaf tool's --model does, such as "path=FILE" or "version=NAME:name=KEY".
  static VmafModel open(std::string_view description);
  /// Looks in $LOCKSTEP_MODEL_PATH, then in the user's data folder.
  static bool is_installed(std::string_view version);

  /// The key of its score.
  const std::string& name() const;
  /// The file that it was read from.
  const std::string& file() const;

 private:
  friend class quality::Meter;
  VmafModel() = default;

  std::shared_ptr<const quality::Model> model_;
};

struct QualityOptions {
  /// As the vmaf tool's --feature: "psnr", "float_ssim", "float_ms_ssim", "ciede", "cambi",
  /// "speed_chroma", "adm", "vif" or "motion", with any options, as in "psnr=enable_chroma=false".
  std::vector<std::string> features = {};
  /// Each adds the features that it needs, and its score unless `predict` is false.
  std::vector<VmafModel> models = {};
  bool predict = true;
};

struct PooledScore {
  double min = 0;
  double max = 0;
  double mean = 0;
  double harmonic_mean = 0;  ///< Of score + 1, less 1.
};

struct MetricScores {
  std::string key;             ///< As in libvmaf's logs, such as "psnr_y" or "vmaf".
  std::vector<double> values;  ///< One for each scored frame.

  PooledScore pooled() const;
  /// By nearest rank, for a `percent` from 0 to 100. An undefined score ranks lowest.
  double percentile(double percent) const;
};

struct QualityScores {
  std::vector<std::uint64_t> frames;  ///< The numbers of the scored frames.
  std::vector<MetricScores> metrics;

  /// Throws if there is no such metric.
  const MetricScores& operator[](std::string_view key) const;
};

/// Scores a clip, given its frames in order. One thread at a time may use it.
///
/// A frame's motion looks at both its neighbours. So to score part of a clip exactly as the whole
/// would be, `skip` the frame before the part and the frame after it. Motion over five frames,
/// as in the high-frame-rate models, needs four before and two after.
class QualityMeter {
 public:
  /// `first_frame` numbers the first frame that is added or skipped.
  QualityMeter(const Device& device, const FrameFormat& format, const QualityOptions& options,
               std::uint64_t first_frame = 0);

  void add(std::span<const std::uint8_t> reference, std::span<const std::uint8_t> distorted);
  /// Passes over a frame, noting only its motion.
  void skip(std::span<const std::uint8_t> reference);

  /// These count once the batch has run. Run it before using the meter in any other way.
  void add(Batch& batch, const Buffer<std::uint8_t>& reference,
           const Buffer<std::uint8_t>& distorted);
  void skip(Batch& batch, const Buffer<std::uint8_t>& reference);

  /// As if the clip ended here: a later frame can still change the last one's motion and VMAF.
  QualityScores scores() const;

  QualityMeter(QualityMeter&&) noexcept;
  QualityMeter& operator=(QualityMeter&&) noexcept;
  ~QualityMeter();

 private:
  quality::Meter& meter() const;

  std::shared_ptr<quality::Meter> meter_;
};

/// How each distorted frame finds its reference frame. docs/alignment.md has the details.
enum class Alignment {
  Number,   ///< The one with the same number.
  Time,     ///< The one that is on screen at that moment.
  Content,  ///< The one that shows the same picture. This reads both clips twice.
};

/// A rectangle of a frame, in pixels from the top left.
struct Crop {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t x = 0;
  std::uint32_t y = 0;

  bool operator==(const Crop&) const = default;
};

struct ClipOptions {
  /// For inputs that are raw YUV.
  std::optional<FrameFormat> raw_format = {};
  /// Refuses a distorted clip of another size or format, instead of converting it.
  bool strict = false;

  /// These trim the clips. Frames are numbered from what is left.
  std::uint64_t skip_reference = 0;
  std::uint64_t skip_distorted = 0;
  std::uint64_t max_frames = std::numeric_limits<std::uint64_t>::max();

  /// These choose which frames are scored, and change no frame's scores.
  std::uint64_t subsample = 1;
  std::uint64_t part_begin = 0;
  std::uint64_t part_end = std::numeric_limits<std::uint64_t>::max();

  /// Hears of a conversion, and of unequal frame counts, rates or ranges.
  WarningHandler on_warning = {};
  /// `expected` is an estimate, or zero if there is none. Throw to stop.
  std::function<void(std::uint64_t frames, std::uint64_t expected)> on_progress = {};

  /// Unless it is `Number`, `max_frames`, `subsample` and the part count the distorted frames.
  Alignment alignment = Alignment::Number;

  /// Which of a file's video streams, from 0. By default, its main video.
  std::optional<std::uint32_t> reference_stream = {};
  std::optional<std::uint32_t> distorted_stream = {};

  /// In the reference's pixels. A distorted clip that has the reference's shape is cut likewise.
  std::optional<Crop> crop = {};
  /// In place of `crop`, these cut one clip each, in its own pixels.
  std::optional<Crop> reference_crop = {};
  std::optional<Crop> distorted_crop = {};

  /// Scales both clips to this size after cropping. One side may be 0, to keep the shape.
  std::uint32_t width = 0;
  std::uint32_t height = 0;

  /// The matrix of a YUV clip that states none and is compared with RGB or a still image: "bt601",
  /// "bt709", "bt2020", "smpte240m" or "fcc".
  std::string matrix = {};
};

/// What was compared with what. Frames are numbered from what is left after the skipped ones.
struct FramePairing {
  Alignment alignment = Alignment::Number;
  std::vector<std::uint64_t> reference_frames;  ///< One for each scored distorted frame.
  std::vector<std::uint64_t> lost;              ///< Reference frames that no distorted frame shows.
  std::vector<std::uint64_t> repeated;   ///< Distorted frames that match as the one before does.
  std::vector<std::uint64_t> unmatched;  ///< Distorted frames from before or after the reference.
};

struct ClipComparison {
  FrameFormat format;
  double frame_rate = 0;  ///< The reference's; zero if unknown.
  QualityScores scores;
  FramePairing pairing = {};
};

/// Reads Y4M and raw YUV itself, and anything else through ffmpeg. "-" is standard input.
ClipComparison compare_clips(const Device& device, const std::string& reference_path,
                             const std::string& distorted_path, const QualityOptions& quality,
                             const ClipOptions& options = {});

}  // namespace lockstep
