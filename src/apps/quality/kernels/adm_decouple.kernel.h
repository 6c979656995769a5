// One level of ADM: decoupling, contrast masking, and the sums of cubes inside the border.
#define TOTAL_COUNT kAdmTotals
#include "apps/quality/kernels/adm_lane.h"
#include "apps/quality/kernels/totals.h"

DIALECT_BEGIN

const u32 kStagedWidth = kPlaneTileWidth + 2u;
const u32 kStagedCells = kStagedWidth * (kHalfTileHeight + 2u);

// The planes of `sh_parts`: three bands of each part, then two sums over bands.
const u32 kReferencePlanes = 0u;
const u32 kRestoredPlanes = 3u;
const u32 kAdditivePlanes = 6u;
const u32 kRestoredSumPlane = 9u;
const u32 kAdditiveSumPlane = 10u;

SHARED_ARRAY(f32, sh_parts, (11u * kStagedCells));

FUNCTION AdmCoefficients load_bands(DecoupleArgs args, u32 first_band, u32 index) {
  const u32 band = args.stride * args.height;
  AdmCoefficients bands;
  bands.horizontal = i32(load(args.details, first_band * band + index));
  bands.vertical = i32(load(args.details, (first_band + 1u) * band + index));
  bands.diagonal = i32(load(args.details, (first_band + 2u) * band + index));
  return bands;
}

FUNCTION void stage_bands(u32 plane, u32 cell, AdmBands bands) {
  sh_parts[plane * kStagedCells + cell] = bands.horizontal;
  sh_parts[(plane + 1u) * kStagedCells + cell] = bands.vertical;
  sh_parts[(plane + 2u) * kStagedCells + cell] = bands.diagonal;
}

FUNCTION f32 sum_along_row(u32 i) {
  return add_three(sh_parts[i - 1u], sh_parts[i], sh_parts[i + 1u]);
}

FUNCTION f32 threshold_from(u32 plane, u32 cell) {
  const u32 i = plane * kStagedCells + cell;
  return masking_threshold(sum_along_row(i - kStagedWidth), sum_along_row(i),
                           sum_along_row(i + kStagedWidth), sh_parts[i]);
}

FUNCTION f32 part_at(u32 plane, u32 cell) { return sh_parts[plane * kStagedCells + cell]; }

FUNCTION void contribute_cube(u32 plane, bool counts, WideValue cubed) {
  contribute(2u * plane, counts ? cubed.whole : 0);
  contribute(2u * plane + 1u, counts ? cubed.rest : 0);
}

FUNCTION void kernel_main(Launch launch, DecoupleArgs args) {
  const u32 width = args.width - 2u * args.border_x;
  const u32 height = args.height - 2u * args.border_y;
  const PlanePoint corner = tile_corner(launch, width, kHalfTileHeight);
  for (u32 cell = group_lane(); cell < kStagedCells; cell += kGroupSize) {
    const i32 x = i32(args.border_x + corner.x + cell % kStagedWidth) - 1;
    const i32 y = i32(args.border_y + corner.y + cell / kStagedWidth) - 1;
    const u32 index =
        mirror(y, args.height, kRepeatLast) * args.stride + mirror(x, args.width, kRepeatLast);
    const AdmParts parts =
        decouple(load_bands(args, 0u, index), load_bands(args, 3u, index), args.weights);
    stage_bands(kReferencePlanes, cell, parts.reference);
    stage_bands(kRestoredPlanes, cell, parts.restored);
    stage_bands(kAdditivePlanes, cell, parts.additive);
    sh_parts[kRestoredSumPlane * kStagedCells + cell] = band_sum(parts.restored);
    sh_parts[kAdditiveSumPlane * kStagedCells + cell] = band_sum(parts.additive);
  }
  group_barrier();

  const PlanePoint place = place_in_tile(0u);
  const bool counts = corner.x + place.x < width && corner.y + place.y < height;
  const u32 centre = (place.y + 1u) * kStagedWidth + place.x + 1u;
  const f32 over_restored = threshold_from(kAdditiveSumPlane, centre);
  const f32 over_additive = threshold_from(kRestoredSumPlane, centre);
  UNROLL
  for (u32 band = 0u; band < 3u; ++band) {
    const WideValue cubed =
        reference_cube(part_at(kReferencePlanes + band, centre), band, args.weights);
    contribute_cube(kReferencePlanes + band, counts, cubed);
    contribute(kAdmFinerTotal + band, counts ? cubed.finer : 0);
    contribute_cube(
        kRestoredPlanes + band, counts,
        masked_cube(part_at(kRestoredPlanes + band, centre), over_restored, args.weights));
    contribute_cube(
        kAdditivePlanes + band, counts,
        masked_cube(part_at(kAdditivePlanes + band, centre), over_additive, args.weights));
  }
  publish_contributions(args.totals);
}

DIALECT_END
