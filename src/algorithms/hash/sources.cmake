lockstep_add_unit(lockstep algorithms
  call.cpp hash_map.cpp hash_multimap.cpp raw_table.cpp seed.cpp table.cpp)
lockstep_add_unit(lockstep cpu_tables cpu/chains.cpp cpu/join.cpp cpu/map.cpp cpu/multimap.cpp)
lockstep_add_unit(lockstep cpu_rows cpu/combine.cpp cpu/join_table.cpp cpu/partition.cpp)
lockstep_add_vector_sources(cpu/probing.cpp cpu/shards.cpp)
lockstep_add_unit(lockstep gpu COLD
  gpu/chains.cpp gpu/join.cpp gpu/map.cpp gpu/multimap.cpp gpu/table.cpp gpu/update.cpp)

lockstep_add_kernels(lockstep hash
  KERNEL admit_entries kernels/admit_entries.kernel.h AdmitEntriesArgs
  KERNEL commit_groups kernels/commit_groups.kernel.h GroupSlotsArgs
  KERNEL commit_parts kernels/commit_parts.kernel.h GroupPartsArgs
  KERNEL erase_heads kernels/erase_heads.kernel.h EraseKeysArgs
  KERNEL erase_slots kernels/erase_slots.kernel.h EraseKeysArgs
  KERNEL find_heads kernels/find_heads.kernel.h FindHeadsArgs
  KERNEL find_pairs_32 kernels/find_slots.kernel.h FindSlotsArgs KEY_WORDS=1 VALUE_WORDS=1
  KERNEL find_slots kernels/find_slots.kernel.h FindSlotsArgs
  KERNEL gather_pairs kernels/gather_pairs.kernel.h GatherPairsArgs
  KERNEL gather_values kernels/gather_values.kernel.h GatherValuesArgs
  KERNEL group_parts kernels/group_parts.kernel.h GroupPartsArgs
  KERNEL group_rows kernels/group_rows.kernel.h GroupRowsArgs ROWS_AT_ONCE=4
  KERNEL link_runs kernels/link_runs.kernel.h LinkRunsArgs
  KERNEL list_slots kernels/list_slots.kernel.h ListSlotsArgs
  KERNEL locate_groups kernels/locate_groups.kernel.h GroupSlotsArgs
  KERNEL mark_runs kernels/mark_runs.kernel.h MarkRunsArgs
  KERNEL merge_partials kernels/merge_partials.kernel.h GroupRowsArgs
  KERNEL move_slots kernels/move_slots.kernel.h MoveSlotsArgs
  KERNEL partition_rows kernels/partition_rows.kernel.h PartitionRowsArgs
  KERNEL plan_join kernels/plan_join.kernel.h PlanJoinArgs
  KERNEL probe_join_32 kernels/probe_join.kernel.h ProbeJoinArgs KEY_WORDS=1 VALUE_WORDS=1
  KERNEL probe_join_64 kernels/probe_join.kernel.h ProbeJoinArgs KEY_WORDS=2 VALUE_WORDS=1
  KERNEL stage_pairs kernels/stage_pairs.kernel.h StagePairsArgs
  KERNEL sum_rows_32 kernels/group_rows.kernel.h GroupRowsArgs KEY_WORDS=1 ONLY_SUMS=1 ROWS_AT_ONCE=8
  KERNEL sum_rows_64 kernels/group_rows.kernel.h GroupRowsArgs KEY_WORDS=2 ONLY_SUMS=1 ROWS_AT_ONCE=8
  KERNEL total_offsets kernels/total_offsets.kernel.h TotalOffsetsArgs)
