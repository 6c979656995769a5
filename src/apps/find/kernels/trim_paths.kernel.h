// Strips the CR of each CRLF line ending, and drops empty lines.
#include "apps/find/kernels/find_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

const u32 kLineFeed = 0x0Au;
const u32 kCarriageReturn = 0x0Du;

FUNCTION void kernel_main(Launch launch, TrimPathsArgs args) {
  const u32 line = global_lane(launch);
  if (line >= count_of(args.lines)) return;
  const ConstBytePtr text = ConstBytePtr(args.text.pieces.address);
  const u32 start = load(args.starts, line);
  u32 size = load(args.sizes, line);
  if (args.text.separator == kLineFeed && size != 0u &&
      load(text, start + size - 1u) == kCarriageReturn) {
    --size;
  }
  store(args.sizes, line, size == 0u ? kDroppedLine : size);
  store(args.search_starts, line, start);
}

DIALECT_END
