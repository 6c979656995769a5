lockstep_add_sources(
  format/block.cpp
  build/build.cpp
  format/checksum.cpp
  build/collector.cpp
  search/cpu/block_search.cpp
  format/string_loops.cpp
  search/gpu/index.cpp
  format/gram_filter.cpp
  format/index_file.cpp
  build/index_writer.cpp
  path_index.cpp
  build/path_sorter.cpp
  format/recipe.cpp
  build/replacement.cpp
  search/searcher.cpp
  format/strings.cpp)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  lockstep_add_sources(format/checksum_avx2.cpp)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/format/checksum_avx2.cpp
                              PROPERTIES COMPILE_OPTIONS -mavx2 SKIP_PRECOMPILE_HEADERS ON)
endif()

lockstep_add_kernels(lockstep index
  KERNEL report_verdicts search/kernels/report_verdicts.kernel.h ReportVerdictsArgs
  KERNEL start_path_verdicts search/kernels/start_path_verdicts.kernel.h StartPathVerdictsArgs)
