// Looks each key up in a map or a set.
#include "algorithms/hash/kernels/bucket_search.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, FindSlotsArgs args) {
  const TableMemory table = with_compiled_widths(args.table);
  const u32 item = global_lane(launch);
  const bool has_key = item < count_of(args.items.count);
  const u64 key = has_key ? key_of_item(table, args.items, item) : 0ul;
  SearchResult found = search(table, has_key, key, kTableIsRead);
  if (!has_key) return;
  store(args.found, item, found.is_live ? 1u : 0u);
  if (!is_present(args.values)) return;
  if (found.is_live && keeps_values_apart(table)) {
    found.value = load(ConstU64Ptr(value_address(table, found.slot)), 0u);
  }
  store_element(U32Ptr(args.values.address), item, table.value_words, found.value);
}

DIALECT_END
