// Searches for one substring, filtering on its first byte. The lane that holds that byte verifies
// the match, reading past its tile if needed, so a match that spans tiles is found exactly once.
#include "algorithms/lines/kernels/text_piece.h"
#include "algorithms/lines/kernels/text_word.h"
#include "apps/find/kernels/find_args.h"

DIALECT_BEGIN

FUNCTION u32 candidates_in(Piece piece, MatchSubstringArgs args) {
  const u32 first_byte = u32(load(args.substring, 0u)) & 0xFFu;
  const u32 capital = first_byte ^ 0x20u;
  const bool has_capital = args.ignore_case != 0u && u32(fold_case(u64(capital))) == first_byte;
  return bytes_equal(piece, first_byte) | (has_capital ? bytes_equal(piece, capital) : 0u);
}

FUNCTION bool matches_at(MatchSubstringArgs args, u32 position) {
  const u64 address = args.text.pieces.address + u64(position);
  for (u32 offset = 0u; offset < args.substring_bytes; offset += kTextWordBytes) {
    u64 word = text_word(address, args.substring_bytes, offset);
    if (args.ignore_case != 0u) word = fold_case(word);
    // Clamped, because the index is wave-uniform and passes the end when the loop exits.
    if (word != load(args.substring, min(offset, args.substring_bytes - 1u) / kTextWordBytes))
      return false;
  }
  return true;
}

FUNCTION void kernel_main(Launch launch, MatchSubstringArgs args) {
  const Piece piece = load_piece(launch, args.text);
  const u32 first_line = first_line_of(launch, piece, args.tile_first_lines);
  for (u32 left = candidates_in(piece, args); left != 0u; left &= left - 1u) {
    const u32 byte_index = lowest_bit(left);
    const u32 line = first_line + lines_ended_before(piece, byte_index);
    // The line either missed an earlier substring, or has already matched this one.
    if (load(args.matched, line) != args.substring_index) continue;

    const u32 position = piece.start + byte_index;
    const u32 size = load(args.sizes, line);
    if (size != kDroppedLine && position >= load(args.search_starts, line) &&
        position + args.substring_bytes <= load(args.starts, line) + size &&
        matches_at(args, position)) {
      atomic_max(args.matched, line, args.substring_index + 1u);
    }
  }
}

DIALECT_END
