#include "quality/flags.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "common/output.h"

namespace lockstep::cli {
namespace {

std::uint32_t narrow(std::uint64_t number) {
  if (number > UINT32_MAX) throw quality_mistake(fmt::format("{} is past the limit", number));
  return static_cast<std::uint32_t>(number);
}

std::optional<FrameFormat> raw_format(const QualityFlags& flags) {
  if (!flags.width && !flags.height && !flags.bit_depth && flags.pixel_format.empty()) return {};
  if (!flags.width || !flags.height || !flags.bit_depth || flags.pixel_format.empty()) {
    throw quality_mistake("raw YUV needs all of -w, -h, -p and -b");
  }
  const std::pair<std::string_view, Chroma> names[] = {{"400", Chroma::Mono},
                                                       {"411", Chroma::Yuv411},
                                                       {"420", Chroma::Yuv420},
                                                       {"422", Chroma::Yuv422},
                                                       {"444", Chroma::Yuv444}};
  for (const auto& [name, chroma] : names) {
    if (name != flags.pixel_format) continue;
    return FrameFormat{narrow(*flags.width), narrow(*flags.height), chroma,
                       narrow(*flags.bit_depth)};
  }
  throw quality_mistake(
      fmt::format("-p takes 420, 422, 444, 411 or 400, not '{}'", flags.pixel_format));
}

// Empty if it is anything but whole numbers with `separator` between them.
std::vector<std::uint32_t> joined_numbers(std::string_view text, char separator) {
  std::vector<std::uint32_t> numbers;
  const char* end = text.data() + text.size();
  for (const char* next = text.data();;) {
    const auto parsed = std::from_chars(next, end, numbers.emplace_back());
    if (parsed.ec != std::errc()) return {};
    if (parsed.ptr == end) return numbers;
    if (*parsed.ptr != separator) return {};
    next = parsed.ptr + 1;
  }
}

std::optional<Crop> parse_crop(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::vector<std::uint32_t> numbers = joined_numbers(text, ':');
  if (numbers.size() == 4) return Crop{numbers[0], numbers[1], numbers[2], numbers[3]};
  throw quality_mistake(
      fmt::format("a crop is WIDTH:HEIGHT:X:Y, as in 1920:800:0:140, not '{}'", text));
}

void parse_size(std::string_view text, ClipOptions& options) {
  const bool is_height = text.ends_with('p');
  const auto numbers = joined_numbers(text.substr(0, text.size() - (is_height ? 1 : 0)), 'x');
  if (numbers.size() != (is_height ? 1u : 2u) || std::ranges::count(numbers, 0u) != 0) {
    throw quality_mistake(
        fmt::format("--size takes a size such as 1920x1080 or 1080p, not '{}'", text));
  }
  options.width = is_height ? 0 : numbers.front();
  options.height = numbers.back();
}

Alignment parse_alignment(const std::string& text) {
  if (text.empty() || text == "number") return Alignment::Number;
  if (text == "time") return Alignment::Time;
  if (text == "content") return Alignment::Content;
  throw quality_mistake(fmt::format("--align takes number, time or content, not '{}'", text));
}

bool fits_glob(const std::string& path, const std::string& glob) {
  return path == glob || fnmatch(glob.c_str(), path.c_str(), 0) == 0 ||
         fnmatch(glob.c_str(), std::filesystem::path(path).filename().c_str(), 0) == 0;
}

}  // namespace

Error quality_mistake(std::string_view what) {
  return {Error::Kind::InvalidArgument, fmt::format("{}; see 'lockstep quality --help'", what)};
}

ClipOptions clip_options(const QualityFlags& flags) {
  ClipOptions options{.raw_format = raw_format(flags),
                      .strict = flags.strict,
                      .skip_reference = flags.skip_reference.value_or(0),
                      .skip_distorted = flags.skip_distorted.value_or(0),
                      .subsample = std::max<std::uint64_t>(1, flags.subsample.value_or(1)),
                      .on_warning = report_warning,
                      .alignment = parse_alignment(flags.align),
                      .crop = parse_crop(flags.crop),
                      .reference_crop = parse_crop(flags.crop_reference),
                      .distorted_crop = parse_crop(flags.crop_distorted),
                      .matrix = flags.matrix};
  if (flags.frame_count && *flags.frame_count != 0) options.max_frames = *flags.frame_count;
  if (flags.stream_reference) options.reference_stream = narrow(*flags.stream_reference);
  if (flags.stream_distorted) options.distorted_stream = narrow(*flags.stream_distorted);
  if (!flags.size.empty()) parse_size(flags.size, options);
  return options;
}

std::vector<EncodeSet> encode_sets(const QualityFlags& flags) {
  std::vector<EncodeSet> sets;
  for (const std::string& description : flags.sets) {
    const std::size_t equals = description.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw quality_mistake(
          fmt::format("--set takes NAME=GLOB, as in 'av1=*.ivf', not '{}'", description));
    }
    const std::string name = description.substr(0, equals);
    const std::string glob = description.substr(equals + 1);
    const auto known = std::ranges::find(sets, name, &EncodeSet::name);
    EncodeSet& set = known != sets.end() ? *known : sets.emplace_back(EncodeSet{name, {}});
    bool fits_any = false;
    for (std::size_t i = 0; i < flags.distorted.size(); ++i) {
      if (!fits_glob(flags.distorted[i], glob)) continue;
      fits_any = true;
      if (std::ranges::count(set.encodes, i) == 0) set.encodes.push_back(i);
    }
    if (!fits_any)
      throw quality_mistake(fmt::format("--set {} fits no clip given with -d", description));
  }
  return sets;
}

std::vector<Option> quality_options(QualityFlags& flags) {
  return {
      {"-r,--reference", "FILE", "The original: Y4M, raw YUV, - or anything ffmpeg reads",
       &flags.reference},
      {"-d,--distorted", "FILE", "The clip to score, likewise; repeat it for a ladder",
       &flags.distorted},
      {"-w,--width", "N", "The width of raw YUV", &flags.width},
      {"-h,--height", "N", "The height of raw YUV", &flags.height},
      {"-p,--pixel_format",
       "NAME",
       "The chroma of raw YUV: 420, 422, 444, 411 or 400",
       &flags.pixel_format,
       {"420", "422", "444", "411", "400"}},
      {"-b,--bitdepth", "N", "The bits a sample of raw YUV: 8 to 16", &flags.bit_depth},
      {"-m,--model", "MODEL",
       "path=FILE or version=NAME, then any :name=KEY (default: version=vmaf_v0.6.1)",
       &flags.models},
      {"--feature",
       "NAME",
       "Add psnr, float_ssim, float_ms_ssim, ciede, cambi, speed_chroma, adm, vif or motion",
       &flags.features,
       {"psnr", "float_ssim", "float_ms_ssim", "ciede", "cambi", "speed_chroma", "adm", "vif",
        "motion"}},
      {"-n,--no_prediction", "", "Give only features, and no VMAF", &flags.no_prediction},
      {"--subsample", "N", "Score every Nth frame", &flags.subsample},
      {"--frame_cnt", "N", "Stop after N frames", &flags.frame_count},
      {"--frame_skip_ref", "N", "Skip the reference's first N frames", &flags.skip_reference},
      {"--frame_skip_dist", "N", "Skip the distorted clip's first N frames", &flags.skip_distorted},
      {"--align",
       "HOW",
       "Pair frames by number (the default), time or content",
       &flags.align,
       {"number", "time", "content"}},
      {"--crop", "W:H:X:Y", "Score only this part of both clips, in the reference's pixels",
       &flags.crop},
      {"--crop_ref", "W:H:X:Y", "Crop the reference alone", &flags.crop_reference},
      {"--crop_dist", "W:H:X:Y", "Crop the distorted clip alone, in its own pixels",
       &flags.crop_distorted},
      {"--size",
       "WxH",
       "Scale both clips to this size, or to a height such as 1080p",
       &flags.size,
       {"1080p", "2160p", "1920x1080", "3840x2160"}},
      {"--matrix",
       "NAME",
       "The matrix of untagged YUV that is compared with RGB or a still",
       &flags.matrix,
       {"bt601", "bt709", "bt2020", "smpte240m", "fcc"}},
      {"--stream_ref", "N", "The reference's Nth video stream, from 0 (default: the main one)",
       &flags.stream_reference},
      {"--stream_dist", "N", "The distorted clip's, likewise", &flags.stream_distorted},
      {"--strict", "", "Refuse a clip of another size or format, instead of converting it",
       &flags.strict},
      {"-o,--output", "FILE", "Write a log of every frame's scores", &flags.output},
      {"--xml", "", "Log as XML (the default)", &flags.xml},
      {"--json", "", "Log as JSON", &flags.json},
      {"--csv", "", "Log as CSV", &flags.csv},
      {"--full-precision", "", "Log every digit, not six decimals", &flags.full_precision},
      {"--report", "FILE", "Write an HTML page of plots, percentiles and the worst frames",
       &flags.report},
      {"--set", "NAME=GLOB", "Name some encodes; each later set gets a BD-rate against the first",
       &flags.sets},
      {"--fail-below", "KEY=VALUE",
       "Exit with 3 if a mean is lower, or a percentile, as in vmaf:p5=80", &flags.gates},
      {"-q,--quiet", "", "Show no progress, and no summary beside a log", &flags.quiet}};
}

}  // namespace lockstep::cli
