#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "apps/quality/input/clip.h"

namespace lockstep::quality {

// A frame as the decoder gave it, before any filter.
struct DecodedFrame {
  std::optional<double> seconds;
  std::string size;  // Such as "1920x1080".
  std::string pixel_format;
};

// What ffmpeg's messages have said so far, at "-loglevel level+info" and with the showinfo filter.
// Y4M has no room for times, colour tags or a change of size, and this works for a pipe too.
class FfmpegLog {
 public:
  void add(std::string_view bytes);

  std::string container;
  double input_seconds = 0;
  std::uint32_t streams = 0;
  std::uint32_t video_streams = 0;
  std::optional<ColourTags> colours;  // The first frame's.
  std::deque<DecodedFrame> frames;    // For the reader to remove.
  std::string first_error;
  bool decoding_failed = false;

 private:
  void read_line(std::string_view line);
  void read_input_line(std::string_view line);
  void read_showinfo_line(std::string_view line);

  std::string partial_line_;
  double time_base_ = 0;
  bool is_past_input_ = false;
};

}  // namespace lockstep::quality
