#include "lockstep/quality.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "arrays.h"
#include "lockstep/ladder.h"
#include "lockstep/models.h"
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

nb::tuple to_python(FramePairing pairing) {
  return nb::make_tuple(to_numpy(std::move(pairing.reference_frames)),
                        to_numpy(std::move(pairing.lost)), to_numpy(std::move(pairing.repeated)),
                        to_numpy(std::move(pairing.unmatched)));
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

using Rectangle = std::optional<std::array<std::uint32_t, 4>>;

std::optional<Crop> as_crop(const Rectangle& sides) {
  if (!sides) return std::nullopt;
  return Crop{(*sides)[0], (*sides)[1], (*sides)[2], (*sides)[3]};
}

void set_matching(ClipOptions& options, int alignment, const std::array<Rectangle, 3>& crops,
                  std::array<std::uint32_t, 2> size,
                  std::array<std::optional<std::uint32_t>, 2> streams, const std::string& matrix) {
  options.alignment = static_cast<Alignment>(alignment);
  options.crop = as_crop(crops[0]);
  options.reference_crop = as_crop(crops[1]);
  options.distorted_crop = as_crop(crops[2]);
  options.width = size[0];
  options.height = size[1];
  options.reference_stream = streams[0];
  options.distorted_stream = streams[1];
  options.matrix = matrix;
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
  return nb::make_tuple(to_python(std::move(clips.scores)), to_python(std::move(clips.pairing)),
                        reached);
}

Ladder score_ladder(const Device& device, const nb::bytes& reference,
                    const std::vector<nb::bytes>& encodes, const QualityOptions& metrics,
                    ClipOptions options, const Warnings& warnings, const Stop& stop) {
  const std::string reference_path = from_bytes(reference);
  std::vector<std::string> paths(encodes.size());
  std::ranges::transform(encodes, paths.begin(), [](auto& path) { return from_bytes(path); });
  options.on_warning = warnings.handler();
  options.on_progress = [&](std::uint64_t, std::uint64_t) {
    stop.throw_if_requested();
    let_fork_pass();
  };
  return without_gil(
      [&] { return compare_ladder(device, reference_path, paths, metrics, options); });
}

nb::list encodes_of(const Ladder& ladder) {
  nb::list encodes;
  for (const Encode& encode : ladder.encodes) {
    encodes.append(nb::make_tuple(encode.size, encode.bit_rate, encode.format.width,
                                  encode.format.height, to_python(encode.comparison.scores),
                                  to_python(encode.comparison.pairing)));
  }
  return encodes;
}

nb::bytes report_of(const Ladder& ladder, ClipOptions options, const std::vector<std::string>& keys,
                    const std::vector<std::pair<std::string, std::vector<std::size_t>>>& sets,
                    const Warnings& warnings) {
  options.on_warning = warnings.handler();
  ReportOptions shown{keys};
  for (const auto& [name, encodes] : sets) shown.sets.push_back({name, encodes});
  return to_bytes(without_gil([&] { return quality_report(ladder, options, shown); }));
}

using RatePairs = std::vector<std::pair<double, double>>;

std::vector<RatePoint> as_points(const RatePairs& pairs) {
  std::vector<RatePoint> points;
  for (const auto& [bit_rate, quality] : pairs) points.push_back({bit_rate, quality});
  return points;
}

nb::list to_python(const std::vector<ModelListing>& models) {
  nb::list listed;
  for (const ModelListing& model : models) {
    listed.append(nb::make_tuple(model.name, to_bytes(model.file), model.is_intact));
  }
  return listed;
}

MetricScores as_metric(const std::string& key, const HostArrayOf<double>& scores) {
  const std::span values = elements(scores);
  return {key, {values.begin(), values.end()}};
}

void bind_ladders(nb::module_& module) {
  nb::class_<Ladder>(module, "Ladder")
      .def("encodes", encodes_of)
      .def("report", report_of)
      .def("rate_points",
           [](const Ladder& ladder, const std::vector<std::size_t>& encodes,
              const std::string& key) {
             RatePairs pairs;
             for (const auto [rate, quality] : rate_points(ladder, encodes, key))
               pairs.emplace_back(rate, quality);
             return pairs;
           })
      .def("headline_keys", [](const Ladder& ladder, const QualityOptions& metrics) {
        return headline_keys(ladder.encodes.front().comparison.scores, metrics);
      });
  nb::class_<QualityGate>(module, "Gate")
      .def(nb::init<const std::string&>())
      .def("failure", [](const QualityGate& least, const nb::dict& metrics) {
        QualityScores scores;
        for (const auto& [key, values] : metrics) {
          scores.metrics.push_back(
              as_metric(nb::cast<std::string>(key), nb::cast<HostArrayOf<double>>(values)));
        }
        return least.failure(scores);
      });
  module.def("compare_ladder", score_ladder);
  module.def("percentile", [](const HostArrayOf<double>& scores, double percent) {
    return as_metric("the metric", scores).percentile(percent);
  });
  module.def("convex_hull", [](const RatePairs& points) { return convex_hull(as_points(points)); });
  module.def("bd_rate", [](const RatePairs& anchor, const RatePairs& test) {
    return bd_rate(as_points(anchor), as_points(test));
  });
  module.def("list_models", [] { return to_python(without_gil([] { return list_models(); })); });
  module.def("install_models", [](const std::vector<std::string>& names, const nb::bytes& source,
                                  const nb::bytes& folder) {
    const InstallOptions options{from_bytes(source), from_bytes(folder)};
    return to_python(without_gil([&] { return install_models(names, options); }));
  });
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
  const PooledScore pooled = as_metric("the metric", scores).pooled();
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
  nb::class_<ClipOptions>(module, "ClipOptions").def("set_matching", set_matching);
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
  bind_ladders(module);
}

}  // namespace lockstep::python
