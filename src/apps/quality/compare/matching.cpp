#include "apps/quality/compare/matching.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/quality/frame_layout.h"
#include "apps/quality/input/ffmpeg_filters.h"
#include "runtime/errors.h"

namespace lockstep::quality {
namespace {

// Rounding a width to an even number, or to whole blocks, changes the shape by less.
constexpr double kAspectTolerance = 0.015;

bool shapes_differ(double a, double b) { return std::abs(a - b) > kAspectTolerance * a; }

double display_aspect(u32 width, u32 height, const ClipInfo& clip) {
  return (clip.pixel_aspect == 0 ? 1 : clip.pixel_aspect) * width / height;
}

// An unstated pixel aspect is no evidence against a frame of the same size.
bool have_one_shape(const FrameFormat& a, const ClipInfo& a_clip, const FrameFormat& b,
                    const ClipInfo& b_clip) {
  if (a.width == b.width && a.height == b.height &&
      a_clip.pixel_aspect * b_clip.pixel_aspect == 0) {
    return true;
  }
  return !shapes_differ(display_aspect(a.width, a.height, a_clip),
                        display_aspect(b.width, b.height, b_clip));
}

// `crop` is in the pixels of `measured`, which is the clip itself or its reference.
Conversion cropped(const ClipInfo& clip, const std::optional<Crop>& crop,
                   const ClipInfo& measured) {
  Conversion conversion{.format = clip.format, .range = clip.range};
  if (!crop) return conversion;
  const FrameFormat& whole = measured.format;
  const std::string named = fmt::format("{}: the crop {}:{}:{}:{}", clip.name, crop->width,
                                        crop->height, crop->x, crop->y);
  if (crop->width == 0 || crop->height == 0 || u64{crop->x} + crop->width > whole.width ||
      u64{crop->y} + crop->height > whole.height) {
    throw_error(ErrorKind::InvalidArgument,
                "{} is not a part of its {}x{} frames; give WIDTH:HEIGHT:X:Y", named, whole.width,
                whole.height);
  }
  const bool is_scaled_first =
      whole.width != clip.format.width || whole.height != clip.format.height;
  const FrameLayout layout(is_scaled_first ? whole : clip.format);
  if (layout.chroma_samples != 0 &&
      (crop->x % (1u << layout.shift_x) != 0 || crop->y % (1u << layout.shift_y) != 0)) {
    throw_error(ErrorKind::InvalidArgument,
                "{} starts between chroma samples; make X a multiple of {} and Y of {}", named,
                1u << layout.shift_x, 1u << layout.shift_y);
  }
  conversion.crop = crop;
  conversion.uncropped_width = whole.width;
  conversion.uncropped_height = whole.height;
  conversion.format.width = crop->width;
  conversion.format.height = crop->height;
  return conversion;
}

Match cropped_clips(const ClipInfo& reference, const ClipInfo& distorted,
                    const ClipOptions& options) {
  if (!options.crop) {
    return {cropped(reference, options.reference_crop, reference),
            cropped(distorted, options.distorted_crop, distorted)};
  }
  const bool is_whole = have_one_shape(reference.format, reference, distorted.format, distorted);
  return {cropped(reference, options.crop, reference),
          cropped(distorted, is_whole ? options.crop : std::nullopt, reference)};
}

FrameFormat scored_format(FrameFormat format, const ClipInfo& reference,
                          const ClipOptions& options) {
  if (options.width == 0 && options.height == 0) return format;
  const double aspect = display_aspect(format.width, format.height, reference);
  const auto even = [](double side) {
    return 2 * static_cast<u32>(std::lround(std::clamp(side / 2, 1.0, 1e9)));
  };
  format.width = options.width != 0 ? options.width : even(options.height * aspect);
  format.height = options.height != 0 ? options.height : even(options.width / aspect);
  check_format(format);
  return format;
}

// RGB has no matrix or range of its own, and a still image's are not those of video.
bool takes_colours_from(const ClipInfo& clip, const ClipInfo& other) {
  return !other.is_rgb && (clip.is_rgb || (clip.is_image && !other.is_image));
}

bool are_unlike_images(const ClipInfo& a, const ClipInfo& b) {
  return a.is_image && b.is_image && !a.is_rgb && !b.is_rgb &&
         (a.range != b.range || a.colours.matrix != b.colours.matrix);
}

void take_colours(const ClipInfo& clip, const ClipInfo& other, const ClipOptions& options,
                  Conversion& conversion) {
  conversion.range = other.range == SampleRange::Full ? SampleRange::Full : SampleRange::Limited;
  if (clip.format.chroma == Chroma::Mono) return;
  std::string matrix =
      is_known_matrix(other.colours.matrix) ? other.colours.matrix : options.matrix;
  if (matrix.empty()) {
    matrix = "bt601";
    warn(options,
         fmt::format(
             "{} {}, so {} is converted with BT.601, as ffmpeg does by default, and to {} "
             "range; if that is wrong, give --matrix bt709 or tag the clip",
             other.name,
             other.colours.matrix.empty()
                 ? "has no matrix tag"
                 : fmt::format("has the matrix {}, which cannot be made", other.colours.matrix),
             clip.name, conversion.range == SampleRange::Full ? "full" : "limited"));
  }
  if (clip.is_rgb || matrix != clip.colours.matrix) conversion.matrix = matrix;
}

void warn_of_unequal_colours(const ClipInfo& a, const ClipInfo& b, bool is_matrix_converted,
                             const ClipOptions& options) {
  const auto compare = [&](const char* what, const std::string& first, const std::string& second) {
    if (first.empty() || second.empty() || first == second) return;
    warn(options, fmt::format("the colour tags differ in {}: {} has {} and {} has {}; this is not "
                              "converted, so scores will be low if the tags are right",
                              what, a.name, first, b.name, second));
  };
  if (!is_matrix_converted) compare("matrix", a.colours.matrix, b.colours.matrix);
  compare("primaries", a.colours.primaries, b.colours.primaries);
  compare("transfer", a.colours.transfer, b.colours.transfer);
}

void warn_of_unequal_ranges(const ClipInfo& a, const ClipInfo& b, bool is_converted,
                            const ClipOptions& options) {
  if ((a.range == SampleRange::Full) == (b.range == SampleRange::Full)) return;
  constexpr std::array kNames = {"untagged (limited)", "limited", "full"};
  warn(options, fmt::format("the ranges differ: {} is {} range and {} is {}; {}", a.name,
                            kNames.at(static_cast<std::size_t>(a.range)), b.name,
                            kNames.at(static_cast<std::size_t>(b.range)),
                            is_converted ? "the conversion evens that out too"
                                         : "samples are compared as they are"));
}

void warn_of_changed_aspect(const Match& match, const ClipInfo& reference,
                            const ClipInfo& distorted, const ClipOptions& options) {
  const FrameFormat& a = match.reference.format;
  const FrameFormat& b = match.distorted.format;
  if (options.crop && match.distorted.crop) return;
  if (have_one_shape(a, reference, b, distorted)) return;
  warn(options,
       fmt::format("the aspect ratios differ: {} is {:.3f}:1 and {} is {:.3f}:1; if one was "
                   "cropped or padded, cut the other to match with --crop_ref or --crop_dist",
                   reference.name, display_aspect(a.width, a.height, reference), distorted.name,
                   display_aspect(b.width, b.height, distorted)));
}

void check_timing(const ClipInfo& a, const ClipInfo& b, const ClipOptions& options) {
  if (options.alignment == Alignment::Number && rates_differ(a, b)) {
    warn(options, fmt::format("the frame rates differ: {} has {:.5g} frames/s and {} has {:.5g}; "
                              "frames are paired by number, unless you give --align time",
                              a.name, a.frame_rate, b.name, b.frame_rate));
  }
  if (options.alignment == Alignment::Time && (a.frame_rate == 0 || b.frame_rate == 0)) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: it has no frame rate, so it cannot be aligned by time; use --align content",
                a.frame_rate == 0 ? a.name : b.name);
  }
}

}  // namespace

void warn(const ClipOptions& options, const std::string& message) {
  if (options.on_warning) return options.on_warning(message);
  fmt::print(stderr, "lockstep: warning: {}\n", message);
}

void check_clip_options(const ClipOptions& options) {
  if (options.subsample == 0) {
    throw_error(ErrorKind::InvalidArgument, "subsample must be 1 or more");
  }
  if (options.crop && (options.reference_crop || options.distorted_crop)) {
    throw_error(ErrorKind::InvalidArgument,
                "give one crop for both clips, or one for each, but not both kinds");
  }
  if (!options.matrix.empty() && !is_known_matrix(options.matrix)) {
    throw_error(ErrorKind::InvalidArgument,
                "there is no matrix '{}'; use bt601, bt709, bt2020, smpte240m or fcc",
                options.matrix);
  }
}

Source open_reference(const std::string& path, const ClipOptions& options) {
  return {path,
          {options.raw_format, options.reference_stream, options.strict},
          options.alignment == Alignment::Content};
}

Source open_distorted(const std::string& path, const ClipOptions& options) {
  return {path,
          {options.raw_format, options.distorted_stream, options.strict},
          options.alignment == Alignment::Content};
}

bool rates_differ(const ClipInfo& a, const ClipInfo& b) {
  return a.frame_rate != 0 && b.frame_rate != 0 && !a.is_image && !b.is_image &&
         std::abs(a.frame_rate - b.frame_rate) > 1e-4 * a.frame_rate;
}

Match match_clips(const ClipInfo& reference, const ClipInfo& distorted,
                  const ClipOptions& options) {
  Match match = cropped_clips(reference, distorted, options);
  const FrameFormat format = scored_format(match.reference.format, reference, options);

  // Scaling to a size that was asked for is no surprise.
  const bool is_cut_alike = options.crop && match.distorted.crop;
  const FrameFormat expected = is_cut_alike ? reference.format : match.reference.format;
  const FrameFormat found = is_cut_alike ? distorted.format : match.distorted.format;
  const bool is_unexpected =
      options.width == 0 && options.height == 0
          ? found != expected
          : found.chroma != expected.chroma || found.bit_depth != expected.bit_depth;
  if (is_unexpected) {
    const std::string mismatch =
        fmt::format("{} is {}, but {} is {}", distorted.name, found.description(), reference.name,
                    expected.description());
    if (options.strict) {
      throw_error(ErrorKind::InvalidArgument, "{}; convert it, or leave out --strict", mismatch);
    }
    warn(options, mismatch + "; converting it to match, with ffmpeg's bicubic scaler");
  }
  warn_of_changed_aspect(match, reference, distorted, options);
  check_timing(reference, distorted, options);

  const bool adapts_reference = takes_colours_from(reference, distorted);
  const bool adapts_distorted =
      takes_colours_from(distorted, reference) || are_unlike_images(reference, distorted);
  if (adapts_reference) {
    take_colours(reference, distorted, options, match.reference);
  } else if (adapts_distorted) {
    take_colours(distorted, reference, options, match.distorted);
  } else {
    const bool is_converted = found != expected || format != match.reference.format;
    if (is_converted) match.distorted.range = reference.range;
    warn_of_unequal_ranges(reference, distorted, is_converted, options);
  }
  warn_of_unequal_colours(reference, distorted, adapts_reference || adapts_distorted, options);
  match.reference.format = match.distorted.format = format;
  return match;
}

}  // namespace lockstep::quality
