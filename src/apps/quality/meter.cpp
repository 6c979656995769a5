#include "apps/quality/meter.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "apps/quality/cpu/passes.h"
#include "apps/quality/gpu/passes.h"
#include "runtime/choice/host_call.h"
#include "runtime/cpu/parallel.h"
#include "runtime/errors.h"

namespace lockstep {
namespace quality {
namespace {

using runtime::Access;
using runtime::Recorder;
using runtime::Region;

double one_core_seconds(std::span<const Feature> features, const FrameFormat& format) {
  // With AVX-512, in the order of `Metric`.
  constexpr std::array kNanosecondsAPixel = {2.0, 0.35, 4.7, 0.15, 0.6, 4.3, 8.0, 1.5, 0.2};
  double nanoseconds = 0;
  for (const Feature& feature : features) {
    nanoseconds += kNanosecondsAPixel.at(static_cast<std::size_t>(feature.metric));
  }
  return nanoseconds * 1e-9 * format.width * format.height;
}

}  // namespace

ScoreSheet::Models Meter::models_of(const QualityOptions& options) {
  ScoreSheet::Models models;
  for (const VmafModel& model : options.models) models.push_back(model.model_);
  return models;
}

MotionReach Meter::reach_of(const QualityOptions& options) {
  MotionReach widest;
  for (const Feature& feature : ScoreSheet::features_of(options, models_of(options))) {
    const MotionReach reach = quality::reach_of(feature);
    widest = {std::max(widest.before, reach.before), std::max(widest.after, reach.after)};
  }
  return widest;
}

Meter::Meter(const Device& device, const FrameFormat& format, const QualityOptions& options,
             u64 first_frame)
    : device_(device),
      format_(format),
      sheet_(format, options, models_of(options), first_frame),
      luma_bytes_(FrameLayout(format).luma_bytes()),
      bytes_read_(sheet_.reads_chroma() ? format.frame_bytes() : luma_bytes_) {}

void Meter::check_frame(Frame frame, const char* role) const {
  if (frame.size() != format_.frame_bytes()) {
    throw_error(ErrorKind::InvalidArgument, "the {} frame has {} bytes, but one of {} has {}", role,
                frame.size(), format_.description(), format_.frame_bytes());
  }
  if (format_.bit_depth > 8 && reinterpret_cast<u64>(frame.data()) % 2 != 0) {
    throw_error(ErrorKind::InvalidArgument, "the {} frame's 16-bit samples are not aligned", role);
  }
}

Workspace& Meter::workspace_on(const std::shared_ptr<runtime::Context>& context) {
  Workspace& workspace = context->is_cpu() ? cpu_ : gpu_;
  workspace.context = context;
  while (workspace.earlier_luma.size() < sheet_.earlier_frames()) {
    workspace.earlier_luma.push_back(context->allocate(luma_bytes_));
  }
  return workspace;
}

std::vector<Pass> Meter::plan(Workspace& workspace, u64 reference, u64 distorted, u64 totals,
                              bool reference_is_done) {
  auto& planes = workspace.planes->memory;
  std::size_t next = 0;
  const auto allocate = [&](std::size_t bytes) {
    if (next == planes.size()) {
      planes.push_back(workspace.context->allocate(bytes));
    }
    return planes[next++]->address();
  };
  FrameMemory memory{.reference = reference,
                     .distorted = distorted,
                     .totals = totals,
                     .is_shared = workspace.planes->is_shared,
                     .reference_is_done = reference_is_done,
                     .allocate = allocate};
  std::ranges::transform(workspace.earlier_luma, memory.earlier.begin(), &runtime::Memory::address);
  return plan_passes(sheet_.features(), format_, memory);
}

void Meter::keep_on_cpu(const void* reference) {
  if (!sheet_.has_motion()) return;
  Workspace& workspace = workspace_on(Access::chooser(device_).cpu());
  std::swap(workspace.earlier_luma.front(), workspace.earlier_luma.back());
  constexpr std::size_t kPieceBytes = std::size_t{256} << 10;
  Access::chooser(device_).threads().run([&] {
    runtime::parallel_for_ranges(luma_bytes_, kPieceBytes, [&](std::size_t begin, std::size_t end) {
      std::memcpy(workspace.earlier_luma[0]->host() + begin,
                  static_cast<const std::byte*>(reference) + begin, end - begin);
    });
  });
  workspace.is_current = true;
}

void Meter::run_on_cpu(const void* reference, const void* distorted) {
  Workspace& workspace = workspace_on(Access::chooser(device_).cpu());
  Planes& planes = *workspace.planes;
  const bool reference_is_done = std::exchange(planes.frame, std::nullopt) == sheet_.frames_added();
  std::vector<i64> totals(sheet_.total_count());
  if (reference_is_done) sheet_.copy_motion(planes.totals, totals);
  run_passes(plan(workspace, reinterpret_cast<u64>(reference), reinterpret_cast<u64>(distorted),
                  reinterpret_cast<u64>(totals.data()), reference_is_done),
             workspace.context->counters());
  if (distorted != nullptr) planes.frame = sheet_.frames_added();
  sheet_.add_frame(totals, distorted != nullptr);
  planes.totals = std::move(totals);
  keep_on_cpu(reference);
  gpu_.is_current = !sheet_.has_motion();
  latest_was_on_gpu_ = false;
}

// For when `auto` moves from the CPU in the middle of a clip.
void Meter::bring_previous_to_gpu() {
  if (gpu_.is_current) return;
  Recorder recorder(gpu_.context);
  recorder.stage("upload");
  for (std::size_t i = 0; i < gpu_.earlier_luma.size(); ++i) {
    recorder.upload({cpu_.earlier_luma[i]->host(), luma_bytes_},
                    Region::whole(*gpu_.earlier_luma[i]));
  }
  recorder.run();
  gpu_.is_current = true;
}

void Meter::record_on_gpu(Recorder& recorder, Region reference, Region distorted,
                          const runtime::CopyCommand& next_upload) {
  const bool is_scored = distorted.memory != nullptr;
  const Region totals = recorder.zeroed_scratch(sheet_.total_count() * sizeof(i64));
  recorder.copy_beside_launches(next_upload.from, next_upload.to);
  record_passes(recorder, plan(gpu_, reference.address(), distorted.address(), totals.address()));
  recorder.stage("download");
  const Region on_host = recorder.read_back(totals);
  for (std::size_t i = gpu_.earlier_luma.size(); i-- > 0;) {
    // Unlike a plain copy, this is skipped once a step has failed.
    recorder.copy_counted(i == 0 ? reference : Region::whole(*gpu_.earlier_luma[i - 1]),
                          Region::whole(*gpu_.earlier_luma[i]), runtime::known_count(luma_bytes_),
                          1);
  }
  recorder.on_finish([self = shared_from_this(), on_host, is_scored](runtime::Outcome outcome) {
    if (outcome != runtime::Outcome::Done) return;
    self->sheet_.add_frame({on_host.host<i64>(), self->sheet_.total_count()}, is_scored);
    self->cpu_.is_current = !self->sheet_.has_motion();
    self->gpu_.context->counters().bytes_downloaded += on_host.size;
  });
}

void Meter::run_on_gpu(Recorder& recorder, Frame reference, std::optional<Frame> distorted) {
  workspace_on(recorder.context().shared_from_this());
  bring_previous_to_gpu();
  recorder.stage("upload");
  const auto upload = [&](Frame frame) {
    return recorder.upload(std::as_bytes(frame.first(distorted ? bytes_read_ : luma_bytes_)));
  };
  const Region uploaded = upload(reference);
  record_on_gpu(recorder, uploaded, distorted ? upload(*distorted) : Region{});
  recorder.run();
  if (Access::chooser(device_).is_auto()) keep_on_cpu(reference.data());
  latest_was_on_gpu_ = true;
}

void Meter::take(Frame reference, std::optional<Frame> distorted) {
  check_frame(reference, "reference");
  if (distorted) check_frame(*distorted, "distorted");
  if (!distorted && !sheet_.has_motion()) return sheet_.add_frame({}, false);
  if (!cpu_.is_current) {
    Recorder recorder(gpu_.context);
    return run_on_gpu(recorder, reference, distorted);
  }

  // The clip's length is unknown, so `auto` opens a GPU once the frames so far would have paid.
  const auto frames = static_cast<double>(++frames_taken_);
  runtime::run_host_call(
      device_, "quality",
      {.one_core_seconds = frames * one_core_seconds(sheet_.features(), format_),
       .bytes_up = frames * 2 * static_cast<double>(bytes_read_)},
      [&](runtime::Context&) {
        run_on_cpu(reference.data(), distorted ? distorted->data() : nullptr);
      },
      [&](Recorder& recorder) { run_on_gpu(recorder, reference, distorted); });
}

void Meter::take(Batch& batch, const Buffer<std::uint8_t>& reference,
                 const Buffer<std::uint8_t>* distorted) {
  Recorder& recorder = Access::recorder(batch);
  if (recorder.context().shared_from_this() != Access::chooser(device_).resident()) {
    throw_error(ErrorKind::InvalidArgument, "the batch was made on another Device than the meter");
  }
  recorder.record_whole([&] {
    const std::size_t bytes = format_.frame_bytes();
    const Region first = Access::use(recorder, reference, "the reference frame", bytes);
    const Region second =
        distorted ? Access::use(recorder, *distorted, "the distorted frame", bytes) : Region{};
    if (!recorder.on_cpu()) {
      workspace_on(recorder.context().shared_from_this());
      bring_previous_to_gpu();
      return record_on_gpu(recorder, first, second);
    }
    const std::uint8_t* reference_bytes = first.host<std::uint8_t>();
    const std::uint8_t* distorted_bytes = distorted ? second.host<std::uint8_t>() : nullptr;
    check_frame({reference_bytes, bytes}, "reference");
    if (distorted) check_frame({distorted_bytes, bytes}, "distorted");
    recorder.stage("quality");
    recorder.cpu_step([self = shared_from_this(), reference_bytes, distorted_bytes] {
      self->run_on_cpu(reference_bytes, distorted_bytes);
    });
  });
}

}  // namespace quality

QualityMeter::QualityMeter(const Device& device, const FrameFormat& format,
                           const QualityOptions& options, std::uint64_t first_frame)
    : meter_(std::make_shared<quality::Meter>(device, format, options, first_frame)) {}

QualityMeter::QualityMeter(QualityMeter&&) noexcept = default;
QualityMeter& QualityMeter::operator=(QualityMeter&&) noexcept = default;
QualityMeter::~QualityMeter() = default;

quality::Meter& QualityMeter::meter() const {
  if (!meter_) throw_error(ErrorKind::InvalidArgument, "the meter was moved from");
  return *meter_;
}

void QualityMeter::add(std::span<const std::uint8_t> reference,
                       std::span<const std::uint8_t> distorted) {
  meter().take(reference, distorted);
}

void QualityMeter::skip(std::span<const std::uint8_t> reference) {
  meter().take(reference, std::nullopt);
}

void QualityMeter::add(Batch& batch, const Buffer<std::uint8_t>& reference,
                       const Buffer<std::uint8_t>& distorted) {
  meter().take(batch, reference, &distorted);
}

void QualityMeter::skip(Batch& batch, const Buffer<std::uint8_t>& reference) {
  meter().take(batch, reference, nullptr);
}

QualityScores QualityMeter::scores() const { return meter().sheet().scores(); }

}  // namespace lockstep
