#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "common/binary_file.h"
#include "common/command.h"
#include "common/file_clashes.h"
#include "common/output.h"
#include "quality/flags.h"
#include "quality/log.h"
#include "quality/summary.h"

namespace lockstep::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kDefaultModel = "vmaf_v0.6.1";

double seconds_since(Clock::time_point start) {
  return std::max(1e-9, std::chrono::duration<double>(Clock::now() - start).count());
}

// Where the log goes, or nothing.
std::string log_path(const QualityFlags& flags) {
  return flags.output.empty() && (flags.json || flags.xml || flags.csv) ? "-" : flags.output;
}

void check_flags(const QualityFlags& flags) {
  if (flags.reference.empty() || flags.distorted.empty()) {
    throw quality_mistake("name the reference with -r and the distorted clip with -d");
  }
  if (int{flags.json} + int{flags.xml} + int{flags.csv} > 1) {
    throw quality_mistake("choose one of --json, --xml and --csv");
  }
  if (flags.no_prediction && flags.features.empty() && flags.models.empty()) {
    throw quality_mistake("with -n, name at least one --feature");
  }
  if (!flags.report.empty() && std::filesystem::path(flags.report).lexically_normal() ==
                                   std::filesystem::path(log_path(flags)).lexically_normal()) {
    throw quality_mistake("the log and the report need separate files");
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
  std::vector<std::string> inputs = flags.distorted;
  inputs.push_back(flags.reference);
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

Ladder compare(const Device& device, const QualityFlags& flags, const QualityOptions& metrics,
               ClipOptions options) {
  Progress progress;
  if (!flags.quiet) {
    options.on_progress = [&, start = Clock::now(), most = std::uint64_t{0}](
                              std::uint64_t frames, std::uint64_t expected) mutable {
      // Aligning by content goes through the frames twice.
      if (frames == 1 && most > 1) start = Clock::now();
      most = frames;
      if (frames != 0)
        progress.update([&] { return progress_bar(frames, expected, seconds_since(start)); });
    };
  }
  if (flags.distorted.size() > 1) {
    return compare_ladder(device, flags.reference, flags.distorted, metrics, options);
  }
  // A lone encode's bit rate is not shown, so it is not measured.
  const std::string& file = flags.distorted.front();
  ClipComparison clips = compare_clips(device, flags.reference, file, metrics, options);
  return {flags.reference,
          {{.file = file, .format = clips.format, .comparison = std::move(clips)}}};
}

void write_results(const Ladder& ladder, const QualityFlags& flags, const ClipOptions& clips,
                   const ReportOptions& shown, double seconds) {
  const auto write_report = [&] {
    if (flags.report.empty()) return;
    OutputFile file(flags.report);
    file.write(quality_report(ladder, clips, shown));
    file.finish();
  };
  // Files come before standard output, whose reader may have gone.
  if (flags.report != "-") write_report();
  if (const std::string log = log_path(flags); !log.empty()) {
    const auto layout = flags.json ? LogLayout::Json : flags.csv ? LogLayout::Csv : LogLayout::Xml;
    OutputFile file(log);
    write_log(ladder, shown, {layout, flags.full_precision, seconds}, file);
    file.finish();
  }
  if (flags.report == "-") write_report();
  if (prints_summary(flags)) write_output(quality_summary(ladder, shown));
}

bool passes_gates(const Ladder& ladder, const std::vector<QualityGate>& gates) {
  bool passes = true;
  for (const Encode& encode : ladder.encodes) {
    for (const QualityGate& gate : gates) {
      const std::optional<std::string> failure = gate.failure(encode.comparison.scores);
      if (!failure) continue;
      report_error(fmt::format("{}: {}", encode.file, *failure));
      passes = false;
    }
  }
  return passes;
}

Exit run_quality(const Device& device, const QualityFlags& flags) {
  check_flags(flags);
  const ClipOptions clips = clip_options(flags);
  const std::vector<EncodeSet> sets = encode_sets(flags);
  const std::vector<QualityGate> gates(flags.gates.begin(), flags.gates.end());
  const QualityOptions metrics = chosen_metrics(flags);
  for (const QualityGate& gate : gates) gate.check_key(device, metrics);
  check_outputs(flags, metrics);

  const Clock::time_point start = Clock::now();
  const Ladder ladder = compare(device, flags, metrics, clips);
  const double seconds = seconds_since(start);
  const ReportOptions shown{headline_keys(ladder.encodes.front().comparison.scores, metrics), sets};
  try {
    write_results(ladder, flags, clips, shown, seconds);
  } catch (const OutputClosed&) {
    if (gates.empty()) throw;  // Otherwise their verdict is still wanted.
  }
  if (metrics.models.empty() && metrics.predict) {
    report_warning(fmt::format(
        "no VMAF, since its model is not installed; run 'lockstep models install {}', or give -m "
        "path=FILE",
        kDefaultModel));
  }
  return passes_gates(ladder, gates) ? Exit::Success : Exit::BelowGate;
}

}  // namespace

Command quality_command() {
  const auto flags = std::make_shared<QualityFlags>();
  return {
      .name = "quality",
      .help = "Score a video against its reference: VMAF, PSNR, SSIM, MS-SSIM and CIEDE2000",
      .options = quality_options(*flags),
      .run = [flags](const Device& device) { return run_quality(device, *flags); },
      .examples = {
          "lockstep quality -r original.y4m -d encoded.mp4 --feature psnr --json -o log.json",
          "lockstep quality -r original.y4m -d capture.ts --align content --fail-below vmaf:p5=80",
          "lockstep quality -r original.y4m -d 540p.mp4 -d 720p.mp4 --report ladder.html"}};
}

}  // namespace lockstep::cli
