#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "common/binary_file.h"
#include "common/command.h"
#include "common/file_clashes.h"
#include "common/output.h"
#include "lockstep/error.h"
#include "lockstep/quality.h"
#include "quality/log.h"
#include "quality/report.h"

namespace lockstep::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Number = std::optional<std::uint64_t>;

constexpr std::string_view kDefaultModel = "vmaf_v0.6.1";

struct QualityFlags {
  std::string reference, distorted, pixel_format, output, report;
  Number width, height, bit_depth, subsample, frame_count, skip_reference, skip_distorted;
  std::vector<std::string> models, features;
  bool no_prediction = false, strict = false, quiet = false, full_precision = false;
  bool json = false, xml = false, csv = false;
};

Error mistake(std::string_view what) {
  return {Error::Kind::InvalidArgument, fmt::format("{}; see 'lockstep quality --help'", what)};
}

double seconds_since(Clock::time_point start) {
  return std::max(1e-9, std::chrono::duration<double>(Clock::now() - start).count());
}

std::optional<FrameFormat> raw_format(const QualityFlags& flags) {
  if (!flags.width && !flags.height && !flags.bit_depth && flags.pixel_format.empty()) return {};
  if (!flags.width || !flags.height || !flags.bit_depth || flags.pixel_format.empty()) {
    throw mistake("raw YUV needs all of -w, -h, -p and -b");
  }
  const auto narrow = [](std::uint64_t number) {
    if (number > UINT32_MAX) throw mistake(fmt::format("{} is past the limit for a frame", number));
    return static_cast<std::uint32_t>(number);
  };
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
  throw mistake(fmt::format("-p takes 420, 422, 444, 411 or 400, not '{}'", flags.pixel_format));
}

// Where the log goes, or nothing.
std::string log_path(const QualityFlags& flags) {
  return flags.output.empty() && (flags.json || flags.xml || flags.csv) ? "-" : flags.output;
}

void check_flags(const QualityFlags& flags) {
  if (flags.reference.empty() || flags.distorted.empty()) {
    throw mistake("name the reference with -r and the distorted clip with -d");
  }
  if (int{flags.json} + int{flags.xml} + int{flags.csv} > 1) {
    throw mistake("choose one of --json, --xml and --csv");
  }
  if (flags.no_prediction && flags.features.empty() && flags.models.empty()) {
    throw mistake("with -n, name at least one --feature");
  }
  if (!flags.report.empty() && std::filesystem::path(flags.report).lexically_normal() ==
                                   std::filesystem::path(log_path(flags)).lexically_normal()) {
    throw mistake("the log and the report need separate files");
  }
}

bool prints_summary(const QualityFlags& flags) {
  const auto is_standard_output = [](const std::string& path) {
    return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
  };
  const std::string log = log_path(flags);
  return !is_standard_output(log) && !is_standard_output(flags.report) &&
         (!flags.quiet || log.empty());
}

// A mistyped output should not cost a long run, or an input.
void check_outputs(const QualityFlags& flags, const QualityOptions& metrics) {
  std::vector<std::string> inputs = {flags.reference, flags.distorted};
  for (const VmafModel& model : metrics.models) inputs.push_back(model.file());
  refuse_file_clashes(inputs, {log_path(flags), flags.report, prints_summary(flags) ? "-" : ""});
  for (const std::string& path : {flags.output, flags.report}) {
    std::error_code ignored;
    if (path.empty() || std::filesystem::is_other(path, ignored)) continue;
    const OutputFile trial(path);
  }
}

QualityOptions chosen_metrics(const QualityFlags& flags) {
  QualityOptions options{.features = flags.features, .predict = !flags.no_prediction};
  for (const std::string& model : flags.models) options.models.push_back(VmafModel::open(model));
  if (!flags.models.empty() || flags.no_prediction) return options;
  if (VmafModel::is_installed(kDefaultModel)) {
    options.models.push_back(VmafModel::open(fmt::format("version={}", kDefaultModel)));
  } else if (options.features.empty()) {
    options.features = {"psnr", "float_ssim", "float_ms_ssim"};
  }
  return options;
}

// The models' scores first. Their features are left out unless they were asked for.
std::vector<const MetricScores*> headline_metrics(const QualityScores& scores,
                                                  const QualityOptions& options) {
  const std::size_t models = options.predict ? options.models.size() : 0;
  const bool shows_features =
      models == 0 || std::ranges::any_of(options.features, [](auto& name) {
        return name.starts_with("adm") || name.starts_with("vif") || name.starts_with("motion");
      });
  const std::span<const MetricScores> all = scores.metrics;
  std::vector<const MetricScores*> headline;
  for (const MetricScores& metric : all.last(models)) headline.push_back(&metric);
  for (const MetricScores& metric : all.first(all.size() - models)) {
    if (shows_features || !is_vmaf_feature(metric)) headline.push_back(&metric);
  }
  return headline;
}

std::string progress_bar(std::uint64_t frames, std::uint64_t expected, double seconds) {
  constexpr std::uint64_t kWidth = 24;
  const double rate = static_cast<double>(frames) / seconds;
  if (expected == 0) return fmt::format("{} frames, {:.0f} a second", frames, rate);
  expected = std::max(expected, frames);
  const auto left = static_cast<std::uint64_t>(static_cast<double>(expected - frames) / rate);
  return fmt::format("[{:{}}] {}/{} frames, {:.0f} a second, {}:{:02} left",
                     std::string(kWidth * frames / expected, '#'), kWidth, frames, expected, rate,
                     left / 60, left % 60);
}

ClipComparison compare(const Device& device, const QualityFlags& flags,
                       const QualityOptions& metrics, Clock::time_point start) {
  ClipOptions options{.raw_format = raw_format(flags),
                      .strict = flags.strict,
                      .skip_reference = flags.skip_reference.value_or(0),
                      .skip_distorted = flags.skip_distorted.value_or(0),
                      .subsample = std::max<std::uint64_t>(1, flags.subsample.value_or(1)),
                      .on_warning = report_warning};
  if (flags.frame_count.value_or(0) != 0) options.max_frames = *flags.frame_count;
  Progress progress;
  if (!flags.quiet) {
    options.on_progress = [&](std::uint64_t frames, std::uint64_t expected) {
      progress.update([&] { return progress_bar(frames, expected, seconds_since(start)); });
    };
  }
  return compare_clips(device, flags.reference, flags.distorted, metrics, options);
}

Exit run_quality(const Device& device, const QualityFlags& flags) {
  check_flags(flags);
  const QualityOptions metrics = chosen_metrics(flags);
  check_outputs(flags, metrics);
  const Clock::time_point start = Clock::now();
  const ClipComparison clips = compare(device, flags, metrics, start);
  const double rate = static_cast<double>(clips.scores.frames.size()) / seconds_since(start);
  const auto headline = headline_metrics(clips.scores, metrics);

  const std::string log = log_path(flags);
  const auto write_report = [&] {
    if (flags.report.empty()) return;
    OutputFile file(flags.report);
    file.write(report_page(clips, headline, flags.reference, flags.distorted));
    file.finish();
  };
  // Files come before standard output, whose reader may have gone.
  if (flags.report != "-") write_report();
  if (!log.empty()) {
    const auto layout = flags.json ? LogLayout::Json : flags.csv ? LogLayout::Csv : LogLayout::Xml;
    OutputFile file(log);
    write_log(clips, {layout, flags.full_precision, rate}, file);
    file.finish();
  }
  if (flags.report == "-") write_report();

  if (prints_summary(flags)) write_output(summary_table(clips, headline));
  if (metrics.models.empty() && metrics.predict) {
    report_warning(
        fmt::format("no VMAF, since its model is not installed; run scripts/download-vmaf-models, "
                    "put {}.json in a folder on LOCKSTEP_MODEL_PATH, or give -m path=FILE",
                    kDefaultModel));
  }
  return Exit::Success;
}

}  // namespace

Command quality_command() {
  const auto flags = std::make_shared<QualityFlags>();
  return {
      .name = "quality",
      .help = "Score a video against its reference: VMAF, PSNR, SSIM, MS-SSIM and CIEDE2000",
      .options =
          {{"-r,--reference", "FILE", "The original: Y4M, raw YUV, - or anything ffmpeg reads",
            &flags->reference},
           {"-d,--distorted", "FILE", "The clip to score, likewise", &flags->distorted},
           {"-w,--width", "N", "The width of raw YUV", &flags->width},
           {"-h,--height", "N", "The height of raw YUV", &flags->height},
           {"-p,--pixel_format",
            "NAME",
            "The chroma of raw YUV: 420, 422, 444, 411 or 400",
            &flags->pixel_format,
            {"420", "422", "444", "411", "400"}},
           {"-b,--bitdepth", "N", "The bits a sample of raw YUV: 8 to 16", &flags->bit_depth},
           {"-m,--model", "MODEL",
            "path=FILE or version=NAME, then any :name=KEY (default: version=vmaf_v0.6.1)",
            &flags->models},
           {"--feature",
            "NAME",
            "Add psnr, float_ssim, float_ms_ssim, ciede, adm, vif or motion",
            &flags->features,
            {"psnr", "float_ssim", "float_ms_ssim", "ciede", "adm", "vif", "motion"}},
           {"-n,--no_prediction", "", "Give only features, and no VMAF", &flags->no_prediction},
           {"--subsample", "N", "Score every Nth frame", &flags->subsample},
           {"--frame_cnt", "N", "Stop after N frames", &flags->frame_count},
           {"--frame_skip_ref", "N", "Skip the reference's first N frames", &flags->skip_reference},
           {"--frame_skip_dist", "N", "Skip the distorted clip's first N frames",
            &flags->skip_distorted},
           {"--strict", "", "Refuse a clip of another size or format, instead of converting it",
            &flags->strict},
           {"-o,--output", "FILE", "Write a log of every frame's scores", &flags->output},
           {"--xml", "", "Log as XML (the default)", &flags->xml},
           {"--json", "", "Log as JSON", &flags->json},
           {"--csv", "", "Log as CSV", &flags->csv},
           {"--full-precision", "", "Log every digit, not six decimals", &flags->full_precision},
           {"--report", "FILE", "Write an HTML page of plots, percentiles and the worst frames",
            &flags->report},
           {"-q,--quiet", "", "Show no progress, and no summary beside a log", &flags->quiet}},
      .run = [flags](const Device& device) { return run_quality(device, *flags); },
      .examples = {
          "lockstep quality -r original.y4m -d encoded.mp4 --feature psnr --json -o log.json"}};
}

}  // namespace lockstep::cli
