lockstep_add_sources(
  block.cpp
  build.cpp
  checksum.cpp
  collector.cpp
  cpu_block_search.cpp
  cpu_strings.cpp
  gpu_index.cpp
  gram_filter.cpp
  index_file.cpp
  index_writer.cpp
  path_index.cpp
  path_sorter.cpp
  recipe.cpp
  replacement.cpp
  searcher.cpp
  strings.cpp)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  lockstep_add_sources(checksum_avx2.cpp)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/checksum_avx2.cpp
                              PROPERTIES COMPILE_OPTIONS -mavx2 SKIP_PRECOMPILE_HEADERS ON)
endif()

lockstep_add_kernels(lockstep index
  KERNEL report_verdicts kernels/report_verdicts.kernel.h ReportVerdictsArgs
  KERNEL start_path_verdicts kernels/start_path_verdicts.kernel.h StartPathVerdictsArgs)
