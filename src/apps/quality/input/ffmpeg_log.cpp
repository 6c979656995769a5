#include "apps/quality/input/ffmpeg_log.h"

#include <algorithm>
#include <charconv>
#include <cstdio>

namespace lockstep::quality {
namespace {

bool mentions(std::string_view line, std::string_view words) {
  return line.find(words) != std::string_view::npos;
}

std::string_view text_after(std::string_view line, std::string_view mark) {
  const std::size_t found = line.find(mark);
  return found == std::string_view::npos ? "" : line.substr(found + mark.size());
}

std::string_view word_after(std::string_view line, std::string_view mark) {
  std::string_view rest = text_after(line, mark);
  rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ')));
  return rest.substr(0, rest.find_first_of(" ,"));
}

std::optional<double> leading_integer(std::string_view text) {
  std::int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return {};
  return static_cast<double>(number);
}

std::string stated(std::string_view tag) {
  return std::string(tag == "unknown" || tag == "reserved" ? "" : tag);
}

// H.273 gives several numbers to one matrix, one set of primaries, and one transfer function.
ColourTags colour_tags_in(std::string_view line) {
  ColourTags tags{stated(word_after(line, "color_space:")),
                  stated(word_after(line, "color_primaries:")),
                  stated(word_after(line, "color_trc:"))};
  if (tags.matrix == "bt470bg" || tags.matrix == "smpte170m") tags.matrix = "bt601";
  if (tags.matrix == "bt2020nc") tags.matrix = "bt2020";
  if (tags.matrix == "gbr") tags.matrix.clear();
  if (tags.primaries == "smpte240m") tags.primaries = "smpte170m";
  if (tags.transfer == "smpte170m" || tags.transfer.starts_with("bt2020")) tags.transfer = "bt709";
  return tags;
}

}  // namespace

void FfmpegLog::add(std::string_view bytes) {
  constexpr std::size_t kMaxLogLineBytes = 8192;
  for (const char byte : bytes) {
    if (byte == '\n') {
      read_line(partial_line_);
      partial_line_.clear();
    } else if (partial_line_.size() < kMaxLogLineBytes) {
      partial_line_ += byte;
    }
  }
}

void FfmpegLog::read_line(std::string_view line) {
  // Only these lines hold a file's name and metadata, which could be any words.
  if (line.starts_with("[info] ")) return read_input_line(line);
  // A line that a decoder's thread has left open may come before the filter's.
  if (mentions(line, "[Parsed_showinfo_") || mentions(line, " pts_time:")) {
    return read_showinfo_line(line);
  }
  for (const std::string_view level : {"[error] ", "[fatal] "}) {
    if (first_error.empty()) first_error = text_after(line, level).substr(0, 200);
  }
  for (const std::string_view words : {"corrupt decoded frame", "Error while decoding stream",
                                       "Decoding error", "Error submitting packet to decoder"}) {
    if (!mentions(line, words)) continue;
    decoding_failed = true;
    if (first_error.empty()) first_error = words;
  }
}

void FfmpegLog::read_input_line(std::string_view line) {
  if (line.starts_with("[info] Stream mapping:") || line.starts_with("[info] Output #")) {
    is_past_input_ = true;
  }
  if (is_past_input_) return;
  if (line.starts_with("[info] Input #0, ")) container = word_after(line, "#0,");
  if (line.starts_with("[info]   Stream #0:") || line.starts_with("[info]     Stream #0:")) {
    ++streams;
    if (mentions(line, ": Video: ")) ++video_streams;
  }
  unsigned hours = 0;
  unsigned minutes = 0;
  unsigned seconds = 0;
  unsigned hundredths = 0;
  if (std::sscanf(std::string(line).c_str(), "[info]   Duration: %4u:%2u:%2u.%2u", &hours, &minutes,
                  &seconds, &hundredths) == 4) {
    input_seconds = hours * 3600.0 + minutes * 60.0 + seconds + hundredths / 100.0;
  }
}

void FfmpegLog::read_showinfo_line(std::string_view line) {
  if (mentions(line, "config in time_base:")) {
    const std::string_view ratio = word_after(line, "time_base:");
    const double below = leading_integer(text_after(ratio, "/")).value_or(0);
    time_base_ = below == 0 ? 0 : leading_integer(ratio).value_or(0) / below;
  } else if (mentions(line, " pts_time:")) {
    // pts_time itself has only six digits.
    std::optional<double> seconds = leading_integer(word_after(line, " pts:"));
    if (seconds) *seconds *= time_base_;
    frames.push_back(
        {seconds, std::string(word_after(line, " s:")), std::string(word_after(line, " fmt:"))});
  } else if (!colours && mentions(line, "color_space:")) {
    colours = colour_tags_in(line);
  }
}

}  // namespace lockstep::quality
