// Appends items, grouped by key, to a multimap's value pool. The first lane of each run of equal
// keys links the run in, without traversing a chain.
#include "algorithms/hash/kernels/chained_table.h"
#include "algorithms/hash/kernels/runs.h"

DIALECT_BEGIN

// Pushes a head onto its bucket's chain with a compare-and-swap loop. The node can be written after
// it is linked, because no lane of this dispatch traverses a chain.
FUNCTION void prepend_head(TableMemory table, u32 link, u64 key) {
  const U32Ptr buckets = U32Ptr(buckets_address(table));
  u32 expected = kNoNode;
  for (bool linked = false; !linked;) {
    const u32 first = atomic_compare_swap(buckets, bucket_of(table, key), expected, link);
    linked = first == expected;
    if (linked) {
      store(U32x4Ptr(node_address(table, link)), 0u, u32x4(u32(key), u32(key >> 32), first, link));
    }
    expected = first;
  }
}

FUNCTION u32x4 run_of(TableMemory table, u32 head, u32 link) {
  return link == head ? u32x4(0u, head, head, 0u) : read_node(table, link);
}

FUNCTION void append_run(TableMemory table, u32 head, u32 link, u32 values_before) {
  const U32Ptr head_words = U32Ptr(node_address(table, head));
  const u32 older = values_before == 0u ? head : load(head_words, kNewestRunWord);
  const u32x4 parent = run_of(table, head, older);
  const u32x4 jumped_to = run_of(table, head, parent.z);
  const bool merges = parent.w == jumped_to.w;
  store(
      U32x4Ptr(node_address(table, link)), 0u,
      u32x4(values_before, older, merges ? jumped_to.z : older, merges ? 2u * parent.w + 1u : 1u));
  store(head_words, kNewestRunWord, link);
}

FUNCTION void kernel_main(Launch launch, LinkRunsArgs args) {
  const TableMemory table = args.table;
  const u32 count = count_of(args.items.count);
  const u32 item = global_lane(launch);
  if (item >= count) return;
  const u32 index = load(ConstU32Ptr(table.words.address), kAdmittedWord) - count + item;
  store_element(U32Ptr(values_address(table)), index, table.value_words,
                value_of_item(table, args.items, item, 0ul));

  const u64 key = key_of_item(table, args.items, item);
  if (!starts_run(table, args.items, item, key)) return;
  const u32 values = end_of_run(table, args.items, item, key) - item;
  const u32 head = load_or(args.heads, item, kNoNode);
  const U32Ptr totals = U32Ptr(totals_address(table));
  if (head == kNoNode) {
    prepend_head(table, index + 1u, key);
    store(totals, index, values);
  } else {
    const u32 values_before = load(totals, head - 1u);
    append_run(table, head, index + 1u, values_before);
    store(totals, head - 1u, values_before + values);
  }
}

DIALECT_END
