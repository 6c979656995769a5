// Takes the first k of each row's sorted indices, and fetches their keys.
#include "algorithms/top_k/kernels/top_k_args.h"
#include "kernel/item.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, TakeLeadingArgs args) {
  const u32 result = global_lane(launch);
  const u32 results = args.rows * min(args.k, count_of(args.row_length));
  if (result == 0u) store_if_present(args.result_count, 0u, results);
  if (result >= results) return;

  const u32 row_start = result / args.k * args.row_length.bound;
  const u32 index = load(args.sorted_indices, row_start + result % args.k);
  store(args.top_indices, result, index);
  store(ItemPtr(args.top_keys.address), result,
        load(ConstItemPtr(args.keys.address), row_start + index));
}

DIALECT_END
