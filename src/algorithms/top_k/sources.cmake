lockstep_add_unit(lockstep algorithms top_k.cpp)
lockstep_add_unit(lockstep cpu_sort cpu/top_k.cpp)
lockstep_add_unit(lockstep gpu COLD gpu/top_k.cpp)

lockstep_add_kernels(lockstep top_k
  KERNEL choose_bin kernels/choose_bin.kernel.h ChooseBinArgs
  KERNEL count_bins kernels/count_bins.kernel.h CountBinsArgs WIDTHS
  KERNEL filter_keys kernels/filter_keys.kernel.h FilterKeysArgs WIDTHS
  KERNEL take_leading kernels/take_leading.kernel.h TakeLeadingArgs WIDTHS)
