// Initializes each line's verdict and locates its basename. Lines that are too long, or not ASCII
// when the pattern needs that, are left to the CPU.
#include "algorithms/lines/kernels/text_word.h"
#include "apps/find/kernels/automaton_args.h"

DIALECT_BEGIN

const u32 kSlashByte = 0x2Fu;

FUNCTION void kernel_main(Launch launch, StartLineVerdictsArgs args) {
  const u32 line = global_lane(launch);
  if (line >= count_of(args.lines)) return;
  const u32 start = load(args.starts, line);
  const u32 size = load(args.sizes, line);
  if (size > kLongestJudgedPath) {
    store(args.verdicts, line, size == kDroppedLine ? kRejected : kLeftToHost);
    return;
  }

  const u32 name_end = load(args.text, start + size - 1u) == kSlashByte ? size - 1u : size;
  u32 name_start = 0u;
  u64 all_bits = 0ul;
  for (u32 offset = 0u; offset < name_end; offset += kTextWordBytes) {
    const u64 word = text_word(args.text.address + u64(start), name_end, offset);
    all_bits |= word;
    UNROLL
    for (u32 i = 0u; i < kTextWordBytes; ++i) {
      name_start = (u32(word >> (8u * i)) & 0xFFu) == kSlashByte ? offset + i + 1u : name_start;
    }
  }
  const bool is_readable = args.needs_ascii == 0u || (all_bits & 0x8080808080808080ul) == 0ul;
  store(args.name_starts, line, start + name_start);
  store(args.name_sizes, line, name_end - name_start);
  store(args.verdicts, line, is_readable ? 0u : kLeftToHost);
}

DIALECT_END
