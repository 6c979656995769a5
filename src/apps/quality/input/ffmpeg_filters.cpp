#include "apps/quality/input/ffmpeg_filters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace lockstep::quality {
namespace {

std::string pixel_format(Chroma chroma, std::uint32_t depth) {
  constexpr std::array kNames = {"gray", "yuv411p", "yuv420p", "yuv422p", "yuv444p"};
  const std::string name = kNames.at(static_cast<std::size_t>(chroma));
  return depth == 8 ? name : fmt::format("{}{}le", name, depth);
}

const char* range_word(SampleRange range) { return range == SampleRange::Full ? "pc" : "tv"; }

// In proportion, so that it holds if the size changes in mid-stream.
std::string crop_filter(const Crop& crop, const Conversion& conversion) {
  return fmt::format("crop=iw*{2}/{0}:ih*{3}/{1}:iw*{4}/{0}:ih*{5}/{1}:exact=1",
                     conversion.uncropped_width, conversion.uncropped_height, crop.width,
                     crop.height, crop.x, crop.y);
}

}  // namespace

bool is_known_matrix(std::string_view matrix) {
  constexpr std::array<std::string_view, 5> kKnown = {"bt601", "bt709", "bt2020", "smpte240m",
                                                      "fcc"};
  return std::ranges::find(kKnown, matrix) != kKnown.end();
}

Arguments raw_input(const FrameFormat& format) {
  return {"-f",
          "rawvideo",
          "-pixel_format",
          pixel_format(format.chroma, format.bit_depth),
          "-video_size",
          fmt::format("{}x{}", format.width, format.height),
          "-i",
          "pipe:0"};
}

std::string y4m_filters() {
  std::string formats = "yuv411p";
  for (const Chroma chroma : {Chroma::Yuv420, Chroma::Yuv422, Chroma::Yuv444, Chroma::Mono}) {
    for (const std::uint32_t depth : {8, 9, 10, 12, 14, 16}) {
      if (chroma != Chroma::Mono || depth != 14)
        formats.append("|").append(pixel_format(chroma, depth));
    }
  }
  return fmt::format("scale=flags={},format={}|yuvj420p|yuvj422p|yuvj444p", kExactScaling, formats);
}

std::string conversion_filters(const ClipInfo& from, const Conversion& to) {
  std::string filters;
  // ffmpeg 7's scaler takes every gray format for full range, so it is shown 4:4:4 instead.
  if (from.format.chroma == Chroma::Mono) {
    filters = fmt::format("scale=in_range=pc:out_range=pc,format={},",
                          pixel_format(Chroma::Yuv444, from.format.bit_depth));
  }
  const auto scale = [&](std::uint32_t width, std::uint32_t height) {
    return fmt::format("scale={}:{}:flags={}", width, height, kExactScaling);
  };
  std::string colours = fmt::format(":out_range={}", range_word(to.range));
  if (!from.is_rgb) colours += fmt::format(":in_range={}", range_word(from.range));
  if (!to.matrix.empty()) {
    colours += ":out_color_matrix=" + to.matrix;
    if (!from.is_rgb) {
      const std::string& own = from.colours.matrix;
      colours += ":in_color_matrix=" + (is_known_matrix(own) ? own : "bt601");
    }
  }
  const FrameFormat& format = to.format;
  const bool wants_mono = format.chroma == Chroma::Mono;
  const std::string samples =
      ",format=" + pixel_format(wants_mono ? Chroma::Yuv444 : format.chroma, format.bit_depth);

  if (to.crop &&
      (to.uncropped_width != from.format.width || to.uncropped_height != from.format.height)) {
    filters += scale(to.uncropped_width, to.uncropped_height) + colours + samples + ",";
    colours = fmt::format(":in_range={0}:out_range={0}", range_word(to.range));
  }
  if (to.crop) filters += crop_filter(*to.crop, to) + ",";
  return filters + scale(format.width, format.height) + colours + samples +
         (wants_mono ? ",extractplanes=y" : "");
}

}  // namespace lockstep::quality
