// A source of frames: Y4M, raw YUV, or whatever ffmpeg decodes.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "apps/quality/input/byte_stream.h"
#include "lockstep/quality.h"

namespace lockstep::quality {

enum class SampleRange { Unstated, Limited, Full };

struct ClipInfo {
  std::string name;
  FrameFormat format;
  double frame_rate = 0;  // Zero if unknown.
  SampleRange range = SampleRange::Unstated;
  std::uint64_t expected_frames = 0;  // An estimate; zero if there is none.
};

class Clip {
 public:
  virtual ~Clip() = default;

  // Reads the start of the next frame and passes over its rest. Returns false at the end.
  virtual bool read(std::span<std::uint8_t> start) = 0;
  // After `read` has thrown: whether that was for want of bytes.
  virtual bool is_exhausted() { return true; }
  // Any thread may call it, to end a read that waits.
  virtual void cancel() const = 0;
  // Damage that the decoder has met and gone on from, if any.
  virtual std::string complaint() const { return {}; }

  ClipInfo info;
};

inline constexpr std::string_view kY4mSignature = "YUV4MPEG2";

std::unique_ptr<Clip> open_y4m(ByteStream stream);
// `info` gives the format.
std::unique_ptr<Clip> open_raw(ByteStream stream, const ClipInfo& info);

// `stream` is the file at `path`, of which nothing has been read.
std::unique_ptr<Clip> open_with_ffmpeg(const std::string& path, ByteStream stream);
// To the format and the range of `wanted`.
std::unique_ptr<Clip> convert_with_ffmpeg(std::unique_ptr<Clip> clip, const ClipInfo& wanted);

// Picks among them.
std::unique_ptr<Clip> open_clip(const std::string& path, const std::optional<FrameFormat>& raw);

}  // namespace lockstep::quality
