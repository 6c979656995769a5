// Loads a lane's 16 bytes of text, and builds bit masks over them with one bit per byte.
#ifndef LOCKSTEP_ALGORITHMS_LINES_KERNELS_TEXT_PIECE_H
#define LOCKSTEP_ALGORITHMS_LINES_KERNELS_TEXT_PIECE_H

#include "algorithms/lines/kernels/lines_args.h"
#include "kernel/group_sum.h"

DIALECT_BEGIN

struct Piece {
  u32x4 words;
  u32 start;
  u32 present;  // Bytes that are part of the text.
  u32 separators;
  u32 line_ends;  // The separators, and the text's last byte.
};

// A 4-bit mask of the bytes of `word` that equal `byte` (SWAR). The multiply gathers the top bits.
FUNCTION u32 bytes_equal_in_word(u32 word, u32 byte) {
  const u32 difference = word ^ (byte * 0x01010101u);
  const u32 top_bits = ~(((difference & 0x7F7F7F7Fu) + 0x7F7F7F7Fu) | difference) & 0x80808080u;
  return (top_bits * 0x00204081u) >> 28;
}

FUNCTION u32 bytes_equal(Piece piece, u32 byte) {
  const u32 mask = bytes_equal_in_word(piece.words.x, byte) |
                   (bytes_equal_in_word(piece.words.y, byte) << 4) |
                   (bytes_equal_in_word(piece.words.z, byte) << 8) |
                   (bytes_equal_in_word(piece.words.w, byte) << 12);
  return mask & piece.present;
}

FUNCTION Piece load_piece(Launch launch, Text text) {
  const u32 bytes = count_of(text.bytes);
  Piece piece;
  piece.start = global_lane(launch) * kPieceBytes;
  const u32 remaining = bytes - min(bytes, piece.start);
  piece.present = (1u << min(remaining, kPieceBytes)) - 1u;
  piece.words = u32x4(0u, 0u, 0u, 0u);
  if (remaining != 0u) piece.words = load(text.pieces, global_lane(launch));
  piece.separators = bytes_equal(piece, text.separator);
  piece.line_ends = piece.separators;
  if (remaining != 0u && remaining <= kPieceBytes) piece.line_ends |= 1u << (remaining - 1u);
  return piece;
}

// The index of the line that contains the piece's first byte. Every lane of the workgroup must call
// it.
FUNCTION u32 first_line_of(Launch launch, Piece piece, ConstU32Ptr tile_first_lines) {
  return load(tile_first_lines, launch.group) + group_sum(popcount(piece.line_ends)).before;
}

FUNCTION u32 lines_ended_before(Piece piece, u32 byte_index) {
  return popcount(piece.line_ends & ((1u << byte_index) - 1u));
}

DIALECT_END

#endif
