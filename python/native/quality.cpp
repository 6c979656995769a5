#include "lockstep/quality.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "module.h"
#include "warnings.h"

namespace lockstep::python {
namespace {

using Frame = HostArrayOf<std::uint8_t>;

nb::tuple to_python(QualityScores scores) {
  nb::dict metrics;
  for (MetricScores& metric : scores.metrics) {
    metrics[metric.key.c_str()] = to_numpy(std::move(metric.values));
  }
  return nb::make_tuple(to_numpy(std::move(scores.frames)), metrics);
}

QualityOptions make_metrics(const std::vector<std::string>& features,
                            const std::vector<nb::bytes>& models) {
  QualityOptions options{.features = features};
  for (const nb::bytes& model : models) {
    const std::string description = from_bytes(model);
    options.models.push_back(without_gil([&] { return VmafModel::open(description); }));
  }
  return options;
}

ClipOptions make_clip_options(std::optional<FrameFormat> raw_format, bool strict,
                              std::uint64_t skip_reference, std::uint64_t skip_distorted,
                              std::uint64_t subsample, std::uint64_t part_begin,
                              std::uint64_t part_end) {
  return {.raw_format = raw_format,
          .strict = strict,
          .skip_reference = skip_reference,
          .skip_distorted = skip_distorted,
          .subsample = subsample,
          .part_begin = part_begin,
          .part_end = part_end};
}

// Also tells how many frames were reached, which is more than the part's end if the clips go on.
nb::tuple compare(const Device& device, const nb::bytes& reference, const nb::bytes& distorted,
                  const QualityOptions& metrics, ClipOptions options, const Warnings& warnings,
                  const Stop& stop) {
  const std::string paths[] = {from_bytes(reference), from_bytes(distorted)};
  std::uint64_t reached = 0;
  options.on_warning = warnings.handler();
  options.on_progress = [&](std::uint64_t frames, std::uint64_t /*expected*/) {
    reached = frames;
    stop.throw_if_requested();
    let_fork_pass();
  };
  ClipComparison clips =
      without_gil([&] { return compare_clips(device, paths[0], paths[1], metrics, options); });
  return nb::make_tuple(to_python(std::move(clips.scores)), reached);
}

// Zero if the files do not tell. It costs one frame.
std::uint64_t estimate_frames(const Device& device, const nb::bytes& reference,
                              const nb::bytes& distorted, ClipOptions options) {
  struct Estimate {
    std::uint64_t frames;
  };
  const std::string paths[] = {from_bytes(reference), from_bytes(distorted)};
  options.on_warning = [](std::string_view) {};
  options.on_progress = [](std::uint64_t, std::uint64_t expected) { throw Estimate{expected}; };
  try {
    without_gil(
        [&] { compare_clips(device, paths[0], paths[1], {.features = {"psnr"}}, options); });
  } catch (const Estimate& estimate) {
    return estimate.frames;
  }
  return 0;
}

// Python makes one for each call, so no two threads share it.
struct Meter {
  Meter(const Device& home, const FrameFormat& format, const QualityOptions& metrics,
        std::uint64_t first_frame)
      : device(home),
        meter(without_gil([&] { return QualityMeter(home, format, metrics, first_frame); })) {}

  void take(const Frame& reference, const Frame& distorted, bool is_scored) {
    without_gil([&] {
      if (!is_scored) return meter.skip(elements(reference));
      meter.add(elements(reference), elements(distorted));
    });
  }

  void take_on_device(DeviceMemory& reference, DeviceMemory& distorted, bool is_scored) {
    without_gil([&] {
      run_batch(device, [&](Batch& batch) {
        if (!is_scored) return meter.skip(batch, elements<std::uint8_t>(reference));
        meter.add(batch, elements<std::uint8_t>(reference), elements<std::uint8_t>(distorted));
      });
    });
  }

  nb::tuple scores() const {
    return to_python(without_gil([&] { return meter.scores(); }));
  }

  Device device;
  QualityMeter meter;
};

nb::tuple pool(const HostArrayOf<double>& scores) {
  const std::span values = elements(scores);
  const PooledScore pooled = MetricScores{"the metric", {values.begin(), values.end()}}.pooled();
  return nb::make_tuple(pooled.min, pooled.max, pooled.mean, pooled.harmonic_mean);
}

}  // namespace

void bind_quality(nb::module_& module) {
  nb::enum_<Chroma>(module, "Chroma")
      .value("yuv400", Chroma::Mono)
      .value("yuv411", Chroma::Yuv411)
      .value("yuv420", Chroma::Yuv420)
      .value("yuv422", Chroma::Yuv422)
      .value("yuv444", Chroma::Yuv444);
  nb::class_<FrameFormat>(module, "FrameFormat")
      .def(nb::init<std::uint32_t, std::uint32_t, Chroma, std::uint32_t>())
      .def("frame_bytes", &FrameFormat::frame_bytes);
  const nb::class_<QualityOptions> metrics(module, "Metrics");
  const nb::class_<ClipOptions> clip_options(module, "ClipOptions");
  nb::class_<Meter>(module, "Meter")
      .def(nb::init<const Device&, const FrameFormat&, const QualityOptions&, std::uint64_t>())
      .def("take", &Meter::take_on_device)
      .def("take", &Meter::take)
      .def("scores", &Meter::scores);
  module.def("model_is_installed",
             [](const std::string& version) { return VmafModel::is_installed(version); });
  module.def("make_metrics", make_metrics);
  using namespace nb::literals;
  module.def("make_clip_options", make_clip_options, "raw_format"_a.none(), "strict"_a,
             "skip_reference"_a, "skip_distorted"_a, "subsample"_a, "part_begin"_a, "part_end"_a);
  module.def("compare_clips", compare);
  module.def("estimate_frames", estimate_frames);
  module.def("pool", pool);
}

}  // namespace lockstep::python
