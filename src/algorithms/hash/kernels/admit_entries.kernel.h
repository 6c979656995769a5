// Adds the number of new entries to the table's counters before they are written, or fails the
// batch if they would exceed its limit.
#include "algorithms/hash/kernels/hash_args.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, AdmitEntriesArgs args) {
  if (group_lane() != 0u) return;
  const u32 added = count_of(args.added);
  const u32 size = load(args.counters, kSizeWord) + added;
  if (size > args.limit) {
    fail(launch, kFailTableFull);
  } else {
    store(args.counters, kSizeWord, size);
    store(args.counters, kAdmittedWord, load(args.counters, kAdmittedWord) + added);
  }
}

DIALECT_END
