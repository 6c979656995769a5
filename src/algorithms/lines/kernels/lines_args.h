#ifndef LOCKSTEP_ALGORITHMS_LINES_KERNELS_LINES_ARGS_H
#define LOCKSTEP_ALGORITHMS_LINES_KERNELS_LINES_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// A piece is the 16 bytes of text that one lane handles, with one vector load.
const u32 kPieceBytes = 16u;
const u32 kTextTileBytes = kGroupSize * kPieceBytes;

// Stored in place of the size of a line that has been filtered out.
const u32 kDroppedLine = 0xFFFFFFFFu;

struct Text {
  ConstU32x4Ptr pieces;
  DeviceCount bytes;
  u32 separator;
  u32 padding;
};

struct CountLineEndsArgs {
  Text text;
  U32Ptr tile_totals;
};

struct MarkLineStartsArgs {
  Text text;
  ConstU32Ptr tile_first_lines;
  U32Ptr starts;  // Has one extra entry at the end, so that line i ends at starts[i + 1] - 1.
};

struct MeasureLinesArgs {
  ConstU32Ptr starts;
  U32Ptr sizes;
  DeviceCount lines;
};

struct GatherLinesArgs {
  ConstBytePtr text;
  ConstU32Ptr sources;  // Where each line starts in the text.
  ConstU32Ptr ends;     // Each line's end offset in the output, terminator included.
  ConstU32Ptr line_count;
  U32x4Ptr gathered;
  DeviceCount bytes;
  u32 terminator;
};

DIALECT_END

#endif
