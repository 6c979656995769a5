// For basename searches: sets each line's search start to just after its last slash, ignoring a
// trailing one.
#include "algorithms/lines/kernels/text_piece.h"
#include "apps/find/kernels/find_args.h"

DIALECT_BEGIN

const u32 kSlash = 0x2Fu;

FUNCTION void kernel_main(Launch launch, MarkNamesArgs args) {
  const Piece piece = load_piece(launch, args.text);
  const u32 first_line = first_line_of(launch, piece, args.tile_first_lines);
  for (u32 slashes = bytes_equal(piece, kSlash); slashes != 0u; slashes &= slashes - 1u) {
    const u32 byte_index = lowest_bit(slashes);
    const u32 line = first_line + lines_ended_before(piece, byte_index);
    const u32 after = piece.start + byte_index + 1u;
    if (after < load(args.starts, line) + load(args.sizes, line)) {
      atomic_max(args.search_starts, line, after);
    }
  }
}

DIALECT_END
