// Sets `kHit` for the lines that hold a literal, filtering on its first byte. The lane with that
// byte verifies the match, reading past its tile if needed, so lines and literals may be long.
#include "algorithms/lines/kernels/text_piece.h"
#include "algorithms/lines/kernels/text_word.h"
#include "apps/find/kernels/line_args.h"

DIALECT_BEGIN

FUNCTION u32 candidates_in(Piece piece, MatchLiteralArgs args) {
  const u32 first_byte = u32(load(args.literal, 0u)) & 0xFFu;
  const u32 capital = first_byte ^ 0x20u;
  const bool has_capital = args.ignore_case != 0u && u32(fold_case(u64(capital))) == first_byte;
  return bytes_equal(piece, first_byte) | (has_capital ? bytes_equal(piece, capital) : 0u);
}

FUNCTION bool matches_at(MatchLiteralArgs args, u32 position) {
  const u64 address = args.text.pieces.address + u64(position);
  for (u32 offset = 0u; offset < args.literal_bytes; offset += kTextWordBytes) {
    u64 word = text_word(address, args.literal_bytes, offset);
    if (args.ignore_case != 0u) word = fold_case(word);
    // Clamped, because the index is wave-uniform and passes the end when the loop exits.
    if (word != load(args.literal, min(offset, args.literal_bytes - 1u) / kTextWordBytes))
      return false;
  }
  return true;
}

FUNCTION void kernel_main(Launch launch, MatchLiteralArgs args) {
  const Piece piece = load_piece(launch, args.text);
  const u32 first_line = first_line_of(launch, piece, args.tile_first_lines);
  for (u32 left = candidates_in(piece, args); left != 0u; left &= left - 1u) {
    const u32 line = first_line + lines_ended_before(piece, lowest_bit(left));
    if ((load(args.verdicts, line) & (kRejected | kLeftToHost | kHit)) != 0u) continue;

    const u32 position = piece.start + lowest_bit(left);
    const u32 start = load(args.starts, line);
    const u32 end = start + load(args.sizes, line);
    const u32 after = position + args.literal_bytes;
    const bool fits = (args.at_start != 0u ? position == start : position >= start) &&
                      (args.at_end != 0u ? after == end : after <= end);
    if (fits && matches_at(args, position)) atomic_or(args.verdicts, line, kHit);
  }
}

DIALECT_END
