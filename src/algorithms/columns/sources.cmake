lockstep_add_unit(lockstep columns COLD
  aggregate.cpp aggregation.cpp call.cpp codes.cpp column.cpp join.cpp order.cpp pick.cpp rows.cpp
  runs.cpp workspace.cpp gpu/aggregation.cpp gpu/keys.cpp gpu/take.cpp)
lockstep_add_unit(lockstep cpu_columns
  cpu/aggregation.cpp cpu/codes.cpp cpu/known_codes.cpp
  cpu/ranks.cpp cpu/reader.cpp cpu/states.cpp cpu/steps.cpp
  cpu/take.cpp)
lockstep_add_vector_sources(cpu/blocks.cpp)

set(each_item kernels/each_item.kernel.h)
lockstep_add_kernels(lockstep columns
  KERNEL accumulate_states kernels/accumulate.kernel.h AccumulateArgs
  KERNEL append_term ${each_item} AppendTermArgs
  KERNEL bound_runs ${each_item} BoundRunsArgs
  KERNEL count_pairs ${each_item} CountPairsArgs
  KERNEL count_string_words ${each_item} CountStringWordsArgs
  KERNEL find_extremes kernels/find_extremes.kernel.h FindExtremesArgs
  KERNEL finish_slots ${each_item} FinishSlotsArgs RESIDENT_GROUPS=2
  KERNEL flag_rows ${each_item} FlagRowsArgs
  KERNEL flag_runs ${each_item} FlagRunsArgs
  KERNEL halve_word_counts ${each_item} HalveWordCountsArgs
  KERNEL load_string_words ${each_item} LoadStringWordsArgs
  KERNEL mark_present ${each_item} MarkPresentArgs
  KERNEL measure_runs ${each_item} MeasureRunsArgs
  KERNEL number_rows ${each_item} NumberRowsArgs
  KERNEL pair_ranks ${each_item} PairRanksArgs
  KERNEL rows_of_indices ${each_item} RowsOfIndicesArgs
  KERNEL scatter_ranks ${each_item} ScatterRanksArgs
  KERNEL search_sorted ${each_item} SearchSortedArgs
  KERNEL sum_floats_32 kernels/accumulate.kernel.h AccumulateArgs SUMMED_TYPE=kFloat32Type
  KERNEL sum_floats_64 kernels/accumulate.kernel.h AccumulateArgs SUMMED_TYPE=kFloat64Type
  KERNEL take_text ${each_item} TakeTextArgs
  KERNEL take_values ${each_item} TakeValuesArgs
  KERNEL widen_values ${each_item} WidenValuesArgs
  KERNEL write_pairs ${each_item} WritePairsArgs)
