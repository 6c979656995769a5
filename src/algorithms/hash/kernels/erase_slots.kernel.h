// Erases keys from a map or set. Of several lanes with the same key, only the one whose atomic
// sets the erased bit decrements the size.
#include "algorithms/hash/kernels/bucket_search.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, EraseKeysArgs args) {
  const TableMemory table = args.table;
  const u32 item = global_lane(launch);
  const bool has_key = item < count_of(args.items.count);
  const u64 key = has_key ? key_of_item(table, args.items, item) : 0ul;
  const SearchResult found = search(table, has_key, key, kTableIsChanged);
  const u32 bit = erased_bit(table, found.slot);
  const bool erased =
      found.is_live && (atomic_or(header_of(table, found.slot), kFlagsWord, bit) & bit) == 0u;
  wave_aggregated_add(table.words, kSizeWord, erased ? ~0u : 0u);
}

DIALECT_END
