// The first step of an update: groups equal keys in a scratch hash table. The real table is not
// touched, so a batch that fails changes nothing.
#include "algorithms/hash/kernels/item_groups.h"

DIALECT_BEGIN

struct ProbeKey {
  UpdateSlotsArgs args;
  u64 key;
};

FUNCTION bool equals_item(ProbeKey probe, u32 number) {
  const u32 other = item_of_number(probe.args, number);
  return key_of_item(probe.args.table, probe.args.items, other) == probe.key;
}

FUNCTION u32 team_lane() { return 0u; }
FUNCTION u32 team_sum(u32 value) { return value; }

DIALECT_END

#include "algorithms/hash/kernels/claim_slot.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, UpdateSlotsArgs args) {
  const u32 item = global_lane(launch);
  if (item >= count_of(args.items.count)) return;
  ProbeKey probe;
  probe.args = args;
  probe.key = key_of_item(args.table, args.items, item);
  store(args.groups, item,
        claim_slot(args.claims, args.claim_mask, probe, hash_key(probe.key, args.table.seed),
                   number_of_item(args, item)));
}

DIALECT_END
