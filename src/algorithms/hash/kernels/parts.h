// Access to the columns of `Parts`.
#ifndef LOCKSTEP_ALGORITHMS_HASH_KERNELS_PARTS_H
#define LOCKSTEP_ALGORITHMS_HASH_KERNELS_PARTS_H

#include "algorithms/hash/kernels/map_update.h"

DIALECT_BEGIN

FUNCTION U32Ptr part_column(Parts parts, u32 part, u32 column) {
  return U32Ptr(parts.words.address + column_offset(parts, column) +
                4ul * u64(part * parts.capacity));
}

// The last column: the rows' numbers, and after `group_parts` their slots in the table.
FUNCTION u32 number_column(MapUpdate update) { return part_columns(update) - 1u; }

DIALECT_END

#endif
