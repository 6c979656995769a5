// Writes, for each line that ends in the tile, where the next one starts.
#include "algorithms/lines/kernels/text_piece.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, MarkLineStartsArgs args) {
  const Piece piece = load_piece(launch, args.text);
  u32 line = first_line_of(launch, piece, args.tile_first_lines);
  if (piece.start == 0u) store(args.starts, 0u, 0u);
  for (u32 ends = piece.line_ends; ends != 0u; ends &= ends - 1u) {
    const u32 byte_index = lowest_bit(ends);
    // A last line without a separator counts as having one just past the text.
    const u32 missing_separator = (~piece.separators >> byte_index) & 1u;
    ++line;
    store(args.starts, line, piece.start + byte_index + 1u + missing_separator);
  }
}

DIALECT_END
