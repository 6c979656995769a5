// Packs the verdicts into bitmaps for the host, and writes each match's sort key for top-k.
#include "apps/find/index/search/kernels/index_args.h"
#include "apps/find/kernels/fuzzy_score.h"
#include "kernel/kernel.h"

DIALECT_BEGIN

const u32 kWordsPerGroup = kGroupSize / 32u;

SHARED_ARRAY(u32, sh_accepted, kWordsPerGroup);
SHARED_ARRAY(u32, sh_left_to_host, kWordsPerGroup);

FUNCTION void kernel_main(Launch launch, ReportVerdictsArgs args) {
  const u32 lane = group_lane();
  if (lane < kWordsPerGroup) {
    sh_accepted[lane] = 0u;
    sh_left_to_host[lane] = 0u;
  }
  group_barrier();

  const u32 path = global_lane(launch);
  const u32 verdict = load(args.verdicts, path);
  const bool is_accepted = (verdict & (kRejected | kLeftToHost)) == 0u;
  if (is_accepted) shared_atomic_or(sh_accepted[lane / 32u], 1u << (lane % 32u));
  if (verdict == kLeftToHost) shared_atomic_or(sh_left_to_host[lane / 32u], 1u << (lane % 32u));
  if (is_present(args.ranks)) {
    const u32 tier = lowest_bit((verdict >> kTierShift) | 8u);
    const u32 size = load(args.traits, path) & kSizeMask;
    const u32 rank = (verdict & kScored) != 0u ? score_and_size(verdict >> kScoreShift, size)
                                               : tier_and_size(tier, size);
    store(U32Ptr(args.ranks.address), path, is_accepted ? rank : kNoRank);
  }
  group_barrier();

  if (lane < kWordsPerGroup) {
    store(args.accepted, launch.group * kWordsPerGroup + lane, sh_accepted[lane]);
    store(args.left_to_host, launch.group * kWordsPerGroup + lane, sh_left_to_host[lane]);
  }
}

DIALECT_END
