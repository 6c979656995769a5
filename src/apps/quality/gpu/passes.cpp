#include "apps/quality/gpu/passes.h"

#include <algorithm>
#include <array>

#include "generated/quality_kernels.h"

namespace lockstep::quality {
namespace {

using kernels::divide_up;
using kernels::FloatPlanes;
using runtime::Grid;
using runtime::Recorder;

// Longer strips read fewer rows twice, but a large GPU needs about this many workgroups.
constexpr u32 kWantedStrips = 384;
// A lane's sums stay within 32 bits, and its loops within lavapipe's limit.
constexpr u32 kMaxStripSteps = 16;

Grid tiles(u32 width, u32 height, u32 tile_height = kernels::kPlaneTileHeight) {
  return {divide_up(width, kernels::kPlaneTileWidth) * divide_up(height, tile_height)};
}

Grid tiles(const kernels::PlanePair& planes) { return tiles(planes.width, planes.height); }

Grid tiles(const kernels::FloatPlanes& planes) {
  return tiles(planes.width, planes.height, kernels::kHalfTileHeight);
}

void record(Recorder& recorder, const kernels::SquaredErrorArgs& args) {
  recorder.launch(kernels::squared_error,
                  Grid::covering(args.count, kernels::kSquaredErrorRounds * kernels::kGroupSize),
                  args);
}

void record(Recorder& recorder, const kernels::CiedeArgs& args) {
  recorder.launch(args.luma.depth == 8 ? kernels::ciede_8 : kernels::ciede_16, tiles(args.luma),
                  args);
}

void record_strips(Recorder& recorder, const runtime::Kernel<kernels::StripArgs>& kernel,
                   kernels::StripArgs args) {
  if (args.halved.width == 0)
    args.halved.reference = args.halved.distorted = recorder.placeholder();
  const u32 across = divide_up(args.planes.width, kernels::kStripWidth);
  const u32 down = divide_up(args.planes.height, kernels::kRun);
  args.steps = std::min(divide_up(across * down, kWantedStrips), kMaxStripSteps);
  recorder.launch(kernel, Grid{across * divide_up(down, args.steps)}, args);
}

void record(Recorder& recorder, const kernels::MotionArgs& args) {
  record_strips(recorder, args.frames.depth == 8 ? kernels::motion_8 : kernels::motion_16,
                {args.frames, {}, args.rounding, args.totals, 0, 0});
}

void record(Recorder& recorder, const kernels::BoxShrinkArgs& args) {
  recorder.launch(kernels::box_shrink, tiles(args.to), args);
}

// The windows of the scale before have made its planes.
void record(Recorder&, const kernels::HalveArgs&) {}

void record(Recorder& recorder, const kernels::SsimArgs& args, const FloatPlanes& halved) {
  const u32 depth = args.planes.depth;
  record_strips(recorder,
                depth == kernels::kFloatDepth ? kernels::ssim_windows_32
                : depth == 8                  ? kernels::ssim_windows_8
                                              : kernels::ssim_windows_16,
                {args.planes, halved, {}, args.totals, 0, 0});
}

void record(Recorder& recorder, const kernels::VifArgs& args, const FloatPlanes& halved) {
  const std::array by_scale = {
      args.planes.depth == 8 ? &kernels::vif_windows_0_8 : &kernels::vif_windows_0_16,
      &kernels::vif_windows_1, &kernels::vif_windows_2, &kernels::vif_windows_3};
  record_strips(recorder, *by_scale.at(args.scale),
                {args.planes, halved, args.rounding, args.totals, 0, args.gain_limit});
}

void record(Recorder& recorder, const AdmLevelArgs& args, u32 level) {
  const kernels::DecoupleArgs& bands = args.decouple;
  const std::array by_level = {
      args.wavelet.from.depth == 8 ? &kernels::adm_level_0_8 : &kernels::adm_level_0_16,
      &kernels::adm_level_1, &kernels::adm_level_2, &kernels::adm_level_3};
  const u32 across = divide_up(bands.width, kernels::kAdmTileWidth - 2);
  const u32 down = divide_up(bands.height, kernels::kAdmLaneRows * ADM_ROWS_OF_LEVEL(level) - 2);
  recorder.launch(*by_level.at(level), Grid{across * down},
                  {.from = args.wavelet.from,
                   .approximation = kernels::U32Ptr(args.wavelet.approximation.reference.address),
                   .totals = bands.totals,
                   .weights = bands.weights,
                   .stride = bands.stride,
                   .border_x = bands.border_x,
                   .border_y = bands.border_y,
                   .padding = 0});
}

Grid tiles(const kernels::CellPlane& plane, u32 tile_width, u32 tile_height) {
  return {divide_up(plane.width, tile_width) * divide_up(plane.height, tile_height)};
}

void record(Recorder& recorder, const kernels::CambiMaskArgs& args) {
  recorder.launch(kernels::cambi_mask,
                  tiles(args.to, kernels::kMaskTileWidth, kernels::kMaskTileHeight), args);
}

void record(Recorder& recorder, const kernels::CambiModeArgs& args) {
  recorder.launch(kernels::cambi_mode,
                  tiles(args.to, kernels::kModeTileWidth, kernels::kModeTileHeight), args);
}

void record(Recorder& recorder, const kernels::CambiBandingArgs& args) {
  recorder.launch(kernels::cambi_banding,
                  tiles(args.plane, kernels::kBandingTileWidth, kernels::kBandingTileHeight), args);
}

void record(Recorder& recorder, const kernels::SpeedShrinkArgs& args) {
  const u32 outputs = kernels::kSpeedPlanes * args.across.shrunk_size * args.down.shrunk_size;
  recorder.launch(
      args.taps == kernels::kSpeedTaps ? kernels::speed_shrink_9 : kernels::speed_shrink_18,
      Grid::covering(outputs, kernels::kGroupSize / args.taps), args);
}

void record(Recorder& recorder, const kernels::SpeedMomentsArgs& args) {
  const u32 across = divide_up(args.width - (kernels::kBlockSide - 1), kernels::kSpeedTileWidth);
  const u32 down = divide_up(args.height - (kernels::kBlockSide - 1), kernels::kSpeedTileHeight);
  recorder.launch(kernels::speed_moments, Grid{kernels::kSpeedPlanes * across * down}, args);
}

FloatPlanes halved_by(std::span<const Pass> later) {
  const auto* halve = later.empty() ? nullptr : std::get_if<kernels::HalveArgs>(&later[0].args);
  return halve != nullptr ? halve->to : FloatPlanes{};
}

}  // namespace

void record_passes(Recorder& recorder, std::span<const Pass> passes) {
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const Pass& pass = passes[i];
    if (i == 0 || passes[i - 1].metric != pass.metric) recorder.stage(name_of(pass.metric));
    const FloatPlanes halved = halved_by(passes.subspan(i + 1));
    std::visit(
        runtime::Overloaded{[&](const kernels::SsimArgs& args) { record(recorder, args, halved); },
                            [&](const kernels::VifArgs& args) { record(recorder, args, halved); },
                            [&](const AdmLevelArgs& args) { record(recorder, args, pass.wave); },
                            [&](const auto& args) { record(recorder, args); }},
        pass.args);
  }
}

}  // namespace lockstep::quality
