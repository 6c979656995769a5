lockstep_add_sources(
  cpu_search.cpp
  crawl.cpp
  find.cpp
  folder_reader.cpp
  gpu_search.cpp
  list_format.cpp
  path_filter.cpp
  roots.cpp)

lockstep_add_kernels(lockstep find
  KERNEL drop_unmatched kernels/drop_unmatched.kernel.h DropUnmatchedArgs
  KERNEL mark_names kernels/mark_names.kernel.h MarkNamesArgs
  KERNEL match_substring kernels/match_substring.kernel.h MatchSubstringArgs
  KERNEL trim_paths kernels/trim_paths.kernel.h TrimPathsArgs)
