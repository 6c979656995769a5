// Points each right key's entry at its run among the sorted keys.
#include "algorithms/hash/kernels/bucket_search.h"
#include "algorithms/hash/kernels/join_args.h"
#include "algorithms/hash/kernels/runs.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, MarkRunsArgs args) {
  const TableMemory table = args.index.table;
  const u32 item = global_lane(launch);
  const bool has_key = item < count_of(args.sorted.count);
  const u64 key = has_key ? key_of_item(table, args.sorted, item) : 0ul;
  const bool is_first = has_key && starts_run(table, args.sorted, item, key);
  const u32 slot = search(table, is_first, key, kTableIsChanged).slot;
  if (!is_first) return;
  store(U32Ptr(value_address(table, slot)), 0u, item);
  store(args.index.run_lengths, item, end_of_run(table, args.sorted, item, key) - item);
}

DIALECT_END
