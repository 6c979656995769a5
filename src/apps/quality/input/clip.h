// A source of frames: Y4M, raw YUV, or whatever ffmpeg decodes.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/quality/input/byte_stream.h"
#include "lockstep/quality.h"

namespace lockstep::quality {

enum class SampleRange { Unstated, Limited, Full };

// By ffmpeg's names, with one name for each meaning. Empty if unstated.
struct ColourTags {
  std::string matrix;
  std::string primaries;
  std::string transfer;
};

struct ClipInfo {
  std::string name;
  FrameFormat format;
  double frame_rate = 0;  // Zero if unknown.
  SampleRange range = SampleRange::Unstated;
  std::uint64_t expected_frames = 0;  // An estimate; zero if there is none.
  double pixel_aspect = 0;            // Zero if unknown.
  ColourTags colours = {};
  bool is_rgb = false;  // Then `format` is the YUV that it is read as.
  bool is_image = false;
  std::uint32_t video_stream = 0;
  bool has_other_streams = false;
};

class Clip {
 public:
  virtual ~Clip() = default;

  // Reads the start of the next frame and passes over its rest. Returns false at the end.
  virtual bool read(std::span<std::uint8_t> start) = 0;
  // When the frame just read is shown, from the first. Absent if only the frame rate tells.
  virtual std::optional<double> frame_seconds() const { return {}; }
  // After `read` has thrown: whether that was for want of bytes.
  virtual bool is_exhausted() { return true; }
  // Any thread may call it, to end a read that waits.
  virtual void cancel() const = 0;
  // Call it after the last read. Returns warnings about what was read.
  virtual std::vector<std::string> close() { return {}; }

  ClipInfo info;
};

struct ReadOptions {
  std::optional<FrameFormat> raw_format;
  std::optional<std::uint32_t> video_stream;
  bool strict = false;  // Refuses a change of size or format in mid-stream.
};

// Each frame is cropped, and then converted in one step.
struct Conversion {
  FrameFormat format;
  SampleRange range = SampleRange::Unstated;
  std::string matrix = {};  // Empty leaves it as it is.
  std::optional<Crop> crop = {};
  // The size that `crop` is measured in. A clip of another is scaled to it first.
  std::uint32_t uncropped_width = 0;
  std::uint32_t uncropped_height = 0;

  bool operator==(const Conversion&) const = default;
};

inline constexpr std::string_view kY4mSignature = "YUV4MPEG2";

std::unique_ptr<Clip> open_y4m(ByteStream stream);
// `info` gives the format.
std::unique_ptr<Clip> open_raw(ByteStream stream, const ClipInfo& info);
// Refuses samples that cannot be of the stated depth.
std::unique_ptr<Clip> with_depth_check(std::unique_ptr<Clip> clip, bool is_raw);

// `stream` is the file at `path`, of which nothing has been read.
std::unique_ptr<Clip> open_with_ffmpeg(const std::string& path, ByteStream stream,
                                       const ReadOptions& options);
// Picks among them.
std::unique_ptr<Clip> open_clip(const std::string& path, ByteStream stream,
                                const ReadOptions& options);

// No frame may have been read. Returns the clip itself if there is nothing to change.
std::unique_ptr<Clip> converted(std::unique_ptr<Clip> clip, const Conversion& conversion);

}  // namespace lockstep::quality
