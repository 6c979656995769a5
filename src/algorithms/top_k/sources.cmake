lockstep_add_unit(lockstep algorithms top_k.cpp)
lockstep_add_unit(lockstep cpu_sort cpu/top_k.cpp)
lockstep_add_unit(lockstep gpu COLD gpu/threshold.cpp gpu/top_k.cpp)

lockstep_add_kernels(lockstep top_k
  KERNEL block_minima kernels/block_minima.kernel.h BlockMinimaArgs WIDTHS
  KERNEL choose_bin kernels/choose_bin.kernel.h ChooseBinArgs
  KERNEL count_bins kernels/count_bins.kernel.h CountBinsArgs WIDTHS
  KERNEL filter_keys kernels/filter_keys.kernel.h FilterKeysArgs WIDTHS
  KERNEL rank_candidates kernels/rank_candidates.kernel.h LongRowsArgs WIDTHS
         HELD_KEYS=8 MAX_TEAMS=1 RESIDENT_GROUPS=2
  KERNEL select_in_long_rows kernels/select_in_long_rows.kernel.h LongRowsArgs WIDTHS
         HELD_KEYS=8 MAX_TEAMS=1 RESIDENT_GROUPS=2
  KERNEL select_in_short_rows kernels/select_in_short_rows.kernel.h ShortRowsArgs WIDTHS
         HELD_KEYS=16 MAX_TEAMS=256 RESIDENT_GROUPS=2
  KERNEL take_leading kernels/take_leading.kernel.h TakeLeadingArgs WIDTHS)
