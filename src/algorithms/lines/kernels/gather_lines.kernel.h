// Concatenates the selected lines, each with a terminator. Each lane writes 16 bytes of output and
// finds its line by binary search, so stores coalesce and long lines are load-balanced.
#include "algorithms/lines/kernels/lines_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

struct Cursor {
  u32 position;  // In the result.
  u32 line;
  u32 line_end;
  u32 source;  // In the text.
};

FUNCTION Cursor cursor_at(GatherLinesArgs args, u32 position) {
  u32 low = 0u;
  u32 high = load(args.line_count, 0u) - 1u;
  while (low < high) {
    const u32 middle = (low + high) / 2u;
    if (load(args.ends, middle) > position) {
      high = middle;
    } else {
      low = middle + 1u;
    }
  }
  Cursor cursor;
  cursor.position = position;
  cursor.line = low;
  cursor.line_end = load(args.ends, low);
  cursor.source = load(args.sources, low) + position - (low == 0u ? 0u : load(args.ends, low - 1u));
  return cursor;
}

FUNCTION u32 next_word(GatherLinesArgs args, u32 bytes, INOUT(Cursor) cursor) {
  u32 word = 0u;
  for (u32 shift = 0u; shift < 32u && cursor.position < bytes; shift += 8u) {
    if (cursor.position == cursor.line_end) {
      ++cursor.line;
      cursor.line_end = load(args.ends, cursor.line);
      cursor.source = load(args.sources, cursor.line);
    }
    ++cursor.position;
    const u32 byte =
        cursor.position == cursor.line_end ? args.terminator : load(args.text, cursor.source);
    ++cursor.source;
    word |= byte << shift;
  }
  return word;
}

FUNCTION void kernel_main(Launch launch, GatherLinesArgs args) {
  const u32 bytes = count_of(args.bytes);
  if (global_lane(launch) * kPieceBytes >= bytes) return;
  Cursor cursor = cursor_at(args, global_lane(launch) * kPieceBytes);
  u32x4 piece;
  piece.x = next_word(args, bytes, cursor);
  piece.y = next_word(args, bytes, cursor);
  piece.z = next_word(args, bytes, cursor);
  piece.w = next_word(args, bytes, cursor);
  store(args.gathered, global_lane(launch), piece);
}

DIALECT_END
