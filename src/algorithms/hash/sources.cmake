lockstep_add_unit(lockstep algorithms
  call.cpp hash_map.cpp hash_multimap.cpp raw_table.cpp seed.cpp table.cpp)
lockstep_add_unit(lockstep cpu_tables cpu/chains.cpp cpu/join.cpp cpu/map.cpp cpu/multimap.cpp)
lockstep_add_unit(lockstep cpu_rows cpu/combine.cpp cpu/join_table.cpp cpu/partition.cpp)
lockstep_add_vector_sources(cpu/probing.cpp cpu/shards.cpp)
lockstep_add_unit(lockstep gpu COLD gpu/chains.cpp gpu/map.cpp gpu/multimap.cpp gpu/table.cpp)

lockstep_add_kernels(lockstep hash
  KERNEL admit_entries kernels/admit_entries.kernel.h AdmitEntriesArgs
  KERNEL commit_groups kernels/commit_groups.kernel.h UpdateSlotsArgs
  KERNEL erase_heads kernels/erase_heads.kernel.h EraseKeysArgs
  KERNEL erase_slots kernels/erase_slots.kernel.h EraseKeysArgs
  KERNEL find_heads kernels/find_heads.kernel.h FindHeadsArgs
  KERNEL find_slots kernels/find_slots.kernel.h FindSlotsArgs
  KERNEL gather_values kernels/gather_values.kernel.h GatherValuesArgs
  KERNEL group_items kernels/group_items.kernel.h UpdateSlotsArgs
  KERNEL link_runs kernels/link_runs.kernel.h LinkRunsArgs
  KERNEL list_slots kernels/list_slots.kernel.h ListSlotsArgs
  KERNEL locate_groups kernels/locate_groups.kernel.h UpdateSlotsArgs
  KERNEL move_slots kernels/move_slots.kernel.h MoveSlotsArgs
  KERNEL max_low_words kernels/max_low_words.kernel.h UpdateSlotsArgs
  KERNEL stage_pairs kernels/stage_pairs.kernel.h StagePairsArgs
  KERNEL total_offsets kernels/total_offsets.kernel.h TotalOffsetsArgs)
