// One scale of CAMBI's pyramid: a mode filter of three along rows, and then down columns. A lane
// makes the two cells of one word.
#include "apps/quality/kernels/cells.h"

DIALECT_BEGIN

// The least, if all differ.
FUNCTION u32 mode_of(u32 a, u32 b, u32 c) {
  return a == b || a == c ? a : b == c ? b : min(a, min(b, c));
}

FUNCTION void kernel_main(Launch launch, CambiModeArgs args) {
  const u32 width = args.to.width;
  const u32 height = args.to.height;
  const u32 across = divide_up(width, kModeTileWidth);
  const u32 x = launch.group % across * kModeTileWidth + group_lane() % (kModeTileWidth / 2u) * 2u;
  const u32 y = launch.group / across * kModeTileHeight + group_lane() / (kModeTileWidth / 2u);

  // At the sides a repeated cell is its own mode, as is wanted.
  u32 cells[12];
  UNROLL
  for (u32 i = 0u; i < 12u; ++i) {
    const u32 column = min(max(x + i % 4u, 1u) - 1u, width - 1u);
    const u32 row = min(max(y + i / 4u, 1u) - 1u, height - 1u);
    cells[i] = load_cell(args.from, column * args.spacing, row * args.spacing);
  }
  u32 pair = 0u;
  UNROLL
  for (u32 i = 0u; i < 2u; ++i) {
    u32 rows[3];
    UNROLL
    for (u32 row = 0u; row < 3u; ++row) {
      const u32 first = 4u * row + i;
      rows[row] = mode_of(cells[first] & kCellLevel, cells[first + 1u] & kCellLevel,
                          cells[first + 2u] & kCellLevel);
    }
    const u32 centre = cells[5u + i];
    const u32 filtered = mode_of(rows[0], rows[1], rows[2]) | (centre & kCellIsSmooth);
    pair |= (y == 0u || y + 1u == height ? centre : filtered) << (16u * i);
  }
  if (x < width && y < height) store(args.to.cells, (y * args.to.stride + x) / 2u, pair);
}

DIALECT_END
