// Narrows each line's name to what follows its last inner slash, and leaves to the CPU the lines
// that are not ASCII. Lanes share out the bytes, so a line may have any length.
#include "algorithms/lines/kernels/text_piece.h"
#include "apps/find/kernels/line_args.h"

DIALECT_BEGIN

FUNCTION u32 bytes_past_ascii(Piece piece) {
  Piece top_bits = piece;
  top_bits.words = u32x4(piece.words.x & 0x80808080u, piece.words.y & 0x80808080u,
                         piece.words.z & 0x80808080u, piece.words.w & 0x80808080u);
  return bytes_equal(top_bits, 0x80u);
}

FUNCTION void kernel_main(Launch launch, MarkLinesArgs args) {
  const Piece piece = load_piece(launch, args.text);
  const u32 first_line = first_line_of(launch, piece, args.tile_first_lines);
  const ConstBytePtr text = ConstBytePtr(args.text.pieces.address);
  for (u32 left = args.needs_names != 0u ? bytes_equal(piece, kSlash) : 0u; left != 0u;
       left &= left - 1u) {
    const u32 line = first_line + lines_ended_before(piece, lowest_bit(left));
    const u32 after = piece.start + lowest_bit(left) + 1u;
    const u32 end = load(args.starts, line) + load(args.sizes, line);
    if (after == end) continue;
    const u32 name_end = load(text, end - 1u) == kSlash ? end - 1u : end;
    atomic_max(args.name_starts, line, after);
    atomic_min(args.name_sizes, line, name_end - after);
  }
  for (u32 left = args.needs_ascii != 0u ? bytes_past_ascii(piece) : 0u; left != 0u;
       left &= left - 1u) {
    atomic_or(args.verdicts, first_line + lines_ended_before(piece, lowest_bit(left)), kLeftToHost);
  }
}

DIALECT_END
