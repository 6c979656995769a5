// Looks each left key up, and counts its matches.
#include "algorithms/hash/kernels/bucket_search.h"
#include "algorithms/hash/kernels/join_args.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, ProbeJoinArgs args) {
  const TableMemory table = with_compiled_widths(args.index.table);
  const u32 item = global_lane(launch);
  const bool has_key = item < count_of(args.left.count);
  const u64 key = has_key ? key_of_item(table, args.left, item) : 0ul;
  const SearchResult found = search(table, has_key, key, kTableIsRead);
  if (!found.is_live) return;
  const u32 place = u32(found.value);
  const bool repeats = load(ConstU32Ptr(args.index.sorted_count.address), 0u) != 0u;
  store(args.places, item, place);
  store(args.counts, item, repeats ? load(ConstU32Ptr(args.index.run_lengths.address), place) : 1u);
}

DIALECT_END
