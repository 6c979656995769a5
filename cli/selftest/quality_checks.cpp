// Every video metric, and a model's prediction.
#include <fmt/format.h>

#include <algorithm>

#include "lockstep/quality.h"
#include "selftest/check.h"
#include "selftest/inputs.h"
#include "selftest/temporary_folder.h"

namespace lockstep::cli::selftest {
namespace {

using Frame = std::vector<std::uint8_t>;

constexpr std::uint32_t kFrames = 3;
// Odd sides, just above the least that MS-SSIM takes.
constexpr FrameFormat kFormats[] = {{191, 177, Chroma::Yuv420, 8}, {179, 181, Chroma::Yuv422, 10}};

// Made-up numbers in the form of a VMAF model, since the real ones are not part of Lockstep.
constexpr const char* kModel = R"({"model_dict": {
  "feature_names": ["VMAF_integer_feature_adm2_score", "VMAF_integer_feature_motion2_score",
                    "VMAF_integer_feature_vif_scale0_score"],
  "norm_type": "linear_rescale", "slopes": [0.01, 2, 0.05, 1.1], "intercepts": [-0.3, -1, 0, -0.1],
  "model": "svm_type nu_svr\nkernel_type rbf\ngamma 0.4\ntotal_sv 2\nrho -0.1\nSV\n)"
                               R"(0.9 1:0.9 2:0.3 3:0.8\n-0.4 1:0.2 2:0.1 3:0.1\n"}})";

// A ramp under squares that move with `number`, and noise of up to `noise` in 256.
Frame make_frame(const FrameFormat& format, std::uint32_t number, std::uint32_t noise) {
  const std::size_t sample_bytes = format.bit_depth > 8 ? 2 : 1;
  const std::uint32_t scale = 1U << (format.bit_depth - 8);
  Random random(number + noise);
  Frame frame(format.frame_bytes());
  for (std::size_t i = 0; i < frame.size() / sample_bytes; ++i) {
    const std::size_t x = i % format.width + 3 * number;
    const std::size_t y = i / format.width;
    const std::size_t shade = 20 + (x + y) % 128 + (x / 13 + y / 9) % 2 * 60;
    const std::size_t sample = shade * scale + random.below(noise * scale);
    for (std::size_t byte = 0; byte < sample_bytes; ++byte) {
      frame[i * sample_bytes + byte] = static_cast<std::uint8_t>(sample >> 8 * byte);
    }
  }
  return frame;
}

Frame reference(const FrameFormat& format, std::uint32_t number) {
  return make_frame(format, number, 4);
}

Frame distorted(const FrameFormat& format, std::uint32_t number) {
  return make_frame(format, number, 12 + 9 * number);
}

void add_scores(Answer& answer, const QualityScores& scores, const FrameFormat& format) {
  answer.add("frames of " + format.description(), scores.frames);
  for (const MetricScores& metric : scores.metrics) {
    const std::string name = metric.key + " of " + format.description();
    const PooledScore pooled = metric.pooled();
    answer.add(name, metric.values);
    answer.add("pooled " + name,
               std::vector{pooled.min, pooled.max, pooled.mean, pooled.harmonic_mean});
  }
}

void measure(const Device& device, Answer& answer, const std::vector<std::string>& features) {
  for (const FrameFormat& format : kFormats) {
    QualityMeter meter(device, format, {.features = features});
    for (std::uint32_t number = 0; number < kFrames; ++number) {
      meter.add(reference(format, number), distorted(format, number));
    }
    add_scores(answer, meter.scores(), format);
  }
}

void pixel_metrics(const Device& device, Answer& answer) {
  measure(device, answer, {"psnr=enable_mse=true", "ciede"});
}

void structure_metrics(const Device& device, Answer& answer) {
  measure(device, answer, {"float_ssim=scale=2", "float_ms_ssim"});
}

void vmaf_features(const Device& device, Answer& answer) {
  measure(device, answer, {"adm", "vif", "motion"});
}

// Bands in luma, with specks, and coarse noise in chroma.
Frame banded(const FrameFormat& format, std::uint32_t number, std::uint32_t noise) {
  Random random(number + noise);
  Frame frame(format.frame_bytes());
  for (std::size_t i = 0; i < frame.size(); ++i) {
    const std::size_t x = i % format.width;
    const std::size_t y = i / format.width;
    const std::size_t band = 18 + (x + 5 * number) / 9 + y / 13 + (random.below(50) == 0 ? 1 : 0);
    frame[i] = static_cast<std::uint8_t>(y < format.height ? band : band + random.below(noise));
  }
  return frame;
}

void vmaf_v1_features(const Device& device, Answer& answer) {
  const FrameFormat format{231, 181, Chroma::Yuv444, 8};
  QualityMeter meter(
      device, format,
      {.features = {"cambi=cambi_vis_lum_threshold=0.06", "speed_chroma",
                    "speed_chroma=speed_prescale=0.9:speed_prescale_method=bilinear",
                    "adm=adm_csf_mode=2",
                    "motion=motion_five_frame_window=true:motion_moving_average=true"}});
  meter.skip(banded(format, 0, 60));
  meter.skip(banded(format, 1, 60));
  meter.add(banded(format, 2, 60), banded(format, 2, 90));
  add_scores(answer, meter.scores(), format);
}

void clips_with_model(const Device& device, Answer& answer) {
  const FrameFormat format{67, 35};
  with_temporary_folder([&](const std::string& folder) {
    for (const auto& [name, frame_of] : {std::pair{"/a.y4m", &reference}, {"/b.y4m", &distorted}}) {
      std::string clip = fmt::format("YUV4MPEG2 W{} H{} F25:1 C420\n", format.width, format.height);
      for (std::uint32_t number = 0; number < kFrames; ++number) {
        const Frame frame = frame_of(format, number);
        clip.append("FRAME\n").append(frame.begin(), frame.end());
      }
      write_file(folder + name, clip);
    }
    write_file(folder + "/model.json", kModel);
    const QualityOptions options{.models = {VmafModel::open("path=" + folder + "/model.json")}};
    add_scores(answer, compare_clips(device, folder + "/a.y4m", folder + "/b.y4m", options).scores,
               format);
  });
}

void batched_frames(const Device& device, Answer& answer) {
  const FrameFormat format{65, 33, Chroma::Yuv444, 12};
  QualityMeter meter(device, format, {.features = {"psnr", "float_ssim", "motion"}}, 7);
  Batch batch(device);
  meter.skip(batch, Buffer<std::uint8_t>(device, reference(format, 0)));
  meter.add(batch, Buffer<std::uint8_t>(device, reference(format, 1)),
            Buffer<std::uint8_t>(device, distorted(format, 1)));
  batch.run();
  meter.skip(reference(format, 2));
  add_scores(answer, meter.scores(), format);
}

}  // namespace

std::vector<Check> quality_checks() {
  return {{"quality: PSNR, CIEDE2000", pixel_metrics, 0x1b7b362536c0364d},
          {"quality: SSIM, MS-SSIM", structure_metrics, 0xcf552f6ed934f3ec},
          {"quality: ADM, VIF, motion", vmaf_features, 0x28d80c78caf71abc},
          {"quality: CAMBI, SpEED", vmaf_v1_features, 0xdac6b5adf33d0ee4},
          {"quality: clips and a model", clips_with_model, 0x9f2e801a3c092d68},
          {"frames in one batch", batched_frames, 0x4e1ad5746fa3e4a5}};
}

}  // namespace lockstep::cli::selftest
