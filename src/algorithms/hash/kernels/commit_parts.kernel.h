// Writes the rows that group_parts located to the table, a part for each workgroup.
#include "algorithms/hash/kernels/parts.h"

DIALECT_BEGIN

FUNCTION u32 word_of(GroupPartsArgs args, u32 part, u32 row, u32 column) {
  return load(ConstU32Ptr(part_column(args.parts, part, column).address), row);
}

FUNCTION u64 field_of(GroupPartsArgs args, u32 part, u32 row, u32 column, u32 words) {
  return (words > 0u ? u64(word_of(args, part, row, column)) : 0ul) |
         (words > 1u ? u64(word_of(args, part, row, column + 1u)) << 32 : 0ul);
}

FUNCTION void kernel_main(Launch launch, GroupPartsArgs args) {
  const MapUpdate update = args.update;
  if (!uses_parts(update)) return;
  const u32 part = launch.group;
  const u32 size = load(ConstU32Ptr(args.parts.words.address), part);
  const u32 key_words = update.table.key_words;
  for (u32 row = group_lane(); row < size; row += kGroupSize) {
    const u32 slot = word_of(args, part, row, number_column(update));
    if (slot == kUnchanged) continue;
    commit_entry(update, slot, field_of(args, part, row, 0u, key_words),
                 field_of(args, part, row, key_words, update.given_value_words));
  }
}

DIALECT_END
