#include "apps/quality/cpu/passes.h"

#include <algorithm>

#include "apps/quality/cpu/tiles.h"
#include "apps/quality/math/filter_taps.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::quality {
namespace {

constexpr u32 kWindowTileHeight = 136;

// The size of a pass's output, and of its tiles.
struct Tiling {
  u32 width;
  u32 height;
  u32 tile_width;
  u32 tile_height;
};

Tiling tiling_of(const kernels::SquaredErrorArgs& args) {
  return {args.count, 1, kSquaredErrorTileWidth, 1};
}

Tiling tiling_of(const kernels::CiedeArgs& args) {
  return {args.luma.width, args.luma.height, kCiedeTileWidth, 64};
}

Tiling tiling_of(const kernels::MotionArgs& args) {
  return {args.frames.width, args.frames.height, kBlurTileWidth, 128};
}

Tiling tiling_of(const kernels::BoxShrinkArgs& args) {
  const u32 vectors = kBoxTileSamples / args.factor / kRowFloats;
  return {args.to.width, args.to.height, vectors * kRowFloats, 16};
}

Tiling tiling_of(const kernels::HalveArgs& args) {
  return {args.to.width, args.to.height, kBlurTileWidth, 48};
}

Tiling tiling_of(const kernels::SsimArgs& args) {
  const u32 margin = 2 * kernels::kSsimRadius;
  return {args.planes.width - margin, args.planes.height - margin, kWindowTileWidth,
          kWindowTileHeight};
}

Tiling tiling_of(const kernels::VifArgs& args) {
  return {args.planes.width, args.planes.height, kWindowTileWidth, kWindowTileHeight};
}

Tiling tiling_of(const AdmLevelArgs& args) {
  return {args.decouple.width, args.decouple.height, kAdmTileWidth, 68};
}

Tiling tiling_of(const kernels::CambiMaskArgs& args) {
  return {args.to.width, args.to.height, kCellTileWidth, 136};
}

Tiling tiling_of(const kernels::CambiModeArgs& args) {
  return {args.to.width, args.to.height, kCellTileWidth, 68};
}

Tiling tiling_of(const kernels::CambiBandingArgs& args) {
  return {args.plane.width, args.plane.height, kBandingTileColumns, kWindowTileHeight};
}

Tiling tiling_of(const kernels::SpeedShrinkArgs& args) {
  const u32 width = args.across.shrunk_size;
  return {width, kernels::kSpeedPlanes * args.down.shrunk_size, width, 32};
}

Tiling tiling_of(const kernels::SpeedMomentsArgs&) { return {1, kernels::kSpeedPlanes, 1, 1}; }

struct Work {
  const Pass* pass;
  Tile tile;
  u64 depth_in_frame;
};

void list_tiles(const Pass& pass, std::vector<Work>& work) {
  const Tiling all = std::visit([](const auto& args) { return tiling_of(args); }, pass.args);
  for (u32 y = 0; y < all.height; y += all.tile_height) {
    for (u32 x = 0; x < all.width; x += all.tile_width) {
      const Tile tile{x, y, std::min(all.tile_width, all.width - x),
                      std::min(all.tile_height, all.height - y)};
      work.push_back({&pass, tile, (u64{y} << 16) / all.height});
    }
  }
}

}  // namespace

// All the metrics share each wave, so that the threads meet only a few times a frame.
void run_passes(std::span<const Pass> passes, runtime::Counters& counters) {
  std::vector<Work> work;
  u32 waves = 0;
  for (const Pass& pass : passes) waves = std::max(waves, pass.wave + 1);
  for (u32 wave = 0; wave < waves; ++wave) {
    work.clear();
    for (const Pass& pass : passes) {
      if (pass.wave == wave) list_tiles(pass, work);
    }
    // Passes over the same rows then follow each other, and find those rows in cache.
    std::ranges::stable_sort(work, {}, &Work::depth_in_frame);
    const auto run = [&](std::size_t i) {
      const runtime::StageTimer timer(counters, name_of(work[i].pass->metric));
      run_tile(*work[i].pass, work[i].tile);
    };
    runtime::parallel_for_each(work.size(), run);
  }
}

}  // namespace lockstep::quality
