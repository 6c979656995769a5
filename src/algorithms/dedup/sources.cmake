find_path(LOCKSTEP_XXHASH_HEADER xxhash.h REQUIRED)
target_include_directories(lockstep_internals SYSTEM INTERFACE ${LOCKSTEP_XXHASH_HEADER})

lockstep_add_unit(lockstep algorithms dedup.cpp engine.cpp)
lockstep_add_unit(lockstep cpu_tables cpu/dedup.cpp cpu/line_table.cpp)
lockstep_add_unit(lockstep gpu COLD gpu/dedup.cpp gpu/line_table.cpp)

lockstep_add_kernels(lockstep dedup
  KERNEL claim_long_lines kernels/claim_slots.kernel.h ClaimSlotsArgs LONG_LINES=1 RESIDENT_GROUPS=4
  KERNEL claim_short_lines kernels/claim_slots.kernel.h ClaimSlotsArgs LONG_LINES=0
  KERNEL commit_lines kernels/commit_lines.kernel.h CommitLinesArgs
  KERNEL count_repeats kernels/count_repeats.kernel.h CountRepeatsArgs
  KERNEL hash_long_lines kernels/hash_lines.kernel.h HashLinesArgs LONG_LINES=1
  KERNEL hash_short_lines kernels/hash_lines.kernel.h HashLinesArgs LONG_LINES=0
  KERNEL publish_totals kernels/publish_totals.kernel.h PublishTotalsArgs
  KERNEL rehash_entries kernels/rehash_entries.kernel.h RehashEntriesArgs
  KERNEL weigh_lines kernels/weigh_lines.kernel.h WeighLinesArgs)
