lockstep_add_sources(arguments.cpp sort.cpp
  cpu_buckets.cpp cpu_counting.cpp cpu_sort.cpp cpu_words.cpp cpu_workspace.cpp)

lockstep_add_sources(gpu_sort.cpp)
