// Brings items with equal keys together, in scratch, so that a batch that fails changes nothing.
#include "algorithms/hash/kernels/item_groups.h"

DIALECT_BEGIN

struct Claimant {
  UpdateSlotsArgs args;
  u64 key;
};

FUNCTION bool is_twin(Claimant claimant, u32 number) {
  const u32 other = item_numbered(claimant.args, number);
  return key_of_item(claimant.args.table, claimant.args.items, other) == claimant.key;
}

FUNCTION u32 team_lane() { return 0u; }
FUNCTION u32 team_sum(u32 value) { return value; }

DIALECT_END

#include "algorithms/hash/kernels/claim_slot.h"

DIALECT_BEGIN

FUNCTION void kernel_main(Launch launch, UpdateSlotsArgs args) {
  const u32 item = global_lane(launch);
  if (item >= count_of(args.items.count)) return;
  Claimant claimant;
  claimant.args = args;
  claimant.key = key_of_item(args.table, args.items, item);
  store(args.groups, item,
        claim_slot(args.claims, args.claim_mask, claimant, hash_key(claimant.key),
                   number_of_item(args, item)));
}

DIALECT_END
