#include "apps/quality/gpu/passes.h"

#include <array>

#include "apps/quality/math/filter_taps.h"
#include "generated/quality_kernels.h"

namespace lockstep::quality {
namespace {

using kernels::divide_up;
using runtime::Grid;
using runtime::Recorder;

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

void record(Recorder& recorder, const kernels::MotionArgs& args) {
  recorder.launch(kernels::motion, tiles(args.frames), args);
}

void record(Recorder& recorder, const kernels::BoxShrinkArgs& args) {
  recorder.launch(kernels::box_shrink, tiles(args.to), args);
}

void record(Recorder& recorder, const kernels::HalveArgs& args) {
  recorder.launch(kernels::halve_planes, tiles(args.to), args);
}

void record(Recorder& recorder, const kernels::SsimArgs& args) {
  const u32 margin = 2 * kernels::kSsimRadius;
  recorder.launch(kernels::ssim_windows,
                  tiles(args.planes.width - margin, args.planes.height - margin), args);
}

void record(Recorder& recorder, const kernels::VifArgs& args) {
  const std::array by_scale = {&kernels::vif_windows_0, &kernels::vif_windows_1,
                               &kernels::vif_windows_2, &kernels::vif_windows_3};
  recorder.launch(*by_scale.at(args.scale), tiles(args.planes), args);
}

void record(Recorder& recorder, const AdmLevelArgs& args) {
  const kernels::DecoupleArgs& bands = args.decouple;
  recorder.launch(kernels::adm_wavelet, tiles(args.wavelet.approximation), args.wavelet);
  recorder.launch(kernels::adm_decouple,
                  tiles(bands.width - 2 * bands.border_x, bands.height - 2 * bands.border_y,
                        kernels::kHalfTileHeight),
                  bands);
}

}  // namespace

void record_passes(Recorder& recorder, std::span<const Pass> passes) {
  const Pass* last = nullptr;
  for (const Pass& pass : passes) {
    if (last == nullptr || last->metric != pass.metric) recorder.stage(name_of(pass.metric));
    std::visit([&](const auto& args) { record(recorder, args); }, pass.args);
    last = &pass;
  }
}

}  // namespace lockstep::quality
