// Strips the CR of each CRLF line ending, drops empty lines, and initializes the verdicts. A line's
// name starts as all of it but a final slash.
#include "apps/find/kernels/line_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

const u32 kLineFeed = 0x0Au;
const u32 kCarriageReturn = 0x0Du;

FUNCTION void kernel_main(Launch launch, StartLineVerdictsArgs args) {
  const u32 line = global_lane(launch);
  if (line >= count_of(args.lines)) return;
  const ConstBytePtr text = ConstBytePtr(args.text.pieces.address);
  const u32 start = load(args.starts, line);
  u32 size = load(args.sizes, line);
  if (args.text.separator == kLineFeed && size != 0u &&
      load(text, start + size - 1u) == kCarriageReturn) {
    --size;
  }
  const bool has_final_slash = size != 0u && load(text, start + size - 1u) == kSlash;
  store(args.sizes, line, size == 0u ? kDroppedLine : size);
  store(args.name_starts, line, start);
  store(args.name_sizes, line, has_final_slash ? size - 1u : size);
  store(args.verdicts, line, size == 0u ? kRejected : 0u);
}

DIALECT_END
