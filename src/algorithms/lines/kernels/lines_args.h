#ifndef LOCKSTEP_ALGORITHMS_LINES_KERNELS_LINES_ARGS_H
#define LOCKSTEP_ALGORITHMS_LINES_KERNELS_LINES_ARGS_H

#include "kernel/dialect.h"

DIALECT_BEGIN

// Kernels over text give each lane one piece.
const u32 kPieceBytes = 16u;
const u32 kTextTileBytes = kGroupSize * kPieceBytes;

// The size of a line that a filter has dropped.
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
  U32Ptr starts;  // One more than there are lines, as if another line followed.
};

struct MeasureLinesArgs {
  ConstU32Ptr starts;
  U32Ptr sizes;
  DeviceCount lines;
};

struct GatherLinesArgs {
  ConstBytePtr text;
  ConstU32Ptr sources;  // Where each line starts in the text.
  ConstU32Ptr ends;     // Where each line's terminator ends in the result.
  ConstU32Ptr line_count;
  U32x4Ptr gathered;
  DeviceCount bytes;
  u32 terminator;
};

DIALECT_END

#endif
