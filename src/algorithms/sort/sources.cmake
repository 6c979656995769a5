lockstep_add_unit(lockstep algorithms arguments.cpp sort.cpp)
lockstep_add_unit(lockstep cpu_sort cpu/buckets.cpp cpu/counting.cpp cpu/sort.cpp)
lockstep_add_vector_sources(cpu/words.cpp)
lockstep_add_unit(lockstep gpu COLD gpu/sort.cpp)

lockstep_add_kernels(lockstep sort
  KERNEL check_segments kernels/check_segments.kernel.h CheckSegmentsArgs
  KERNEL count_digits kernels/count_digits.kernel.h CountDigitsArgs WIDTHS
  KERNEL list_segments kernels/list_segments.kernel.h ListSegmentsArgs
  KERNEL map_bins kernels/map_bins.kernel.h MapBinsArgs
  KERNEL plan_buckets kernels/plan_buckets.kernel.h PlanBucketsArgs RESIDENT_GROUPS=3
  KERNEL return_tiles kernels/return_tiles.kernel.h ReturnTilesArgs ITEM_BITS=32
  KERNEL scatter_keys kernels/scatter_by_atomics.kernel.h ScatterTilesArgs
         WIDTHS RESIDENT_GROUPS=4 EXCHANGE_WORDS=1 KEYS_ALONE=1
  KERNEL scatter_pairs kernels/scatter_by_atomics.kernel.h ScatterTilesArgs
         WIDTHS RESIDENT_GROUPS=3 EXCHANGE_WORDS=1
  KERNEL scatter_by_ballots kernels/scatter_by_ballots.kernel.h ScatterTilesArgs
         WIDTHS RESIDENT_GROUPS=2
  KERNEL sort_leaves_by_ballots kernels/sort_leaves_by_ballots.kernel.h SortLeavesArgs
         WIDTHS RESIDENT_GROUPS=2
  KERNEL sort_leaves_by_cells kernels/sort_leaves_by_cells.kernel.h SortLeavesArgs
         WIDTHS RESIDENT_GROUPS=3 EXCHANGE_WORDS=1 CELLS_PER_LANE=17
  KERNEL sort_key_leaves kernels/sort_key_leaves.kernel.h SortLeavesArgs
         WIDTHS RESIDENT_GROUPS=4 EXCHANGE_WORDS=1 CELLS_PER_LANE=9)
