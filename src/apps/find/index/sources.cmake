lockstep_add_unit(lockstep index
  path_index.cpp format/block.cpp format/checksum.cpp format/gram_filter.cpp format/index_file.cpp
  format/journal.cpp format/strings.cpp search/searcher.cpp search/cpu/block_search.cpp
  search/cpu/fuzzy_search.cpp search/gpu/index.cpp)
lockstep_add_unit(lockstep index_building
  build/absent_folders.cpp build/bounds.cpp build/build.cpp build/collector.cpp build/draft.cpp
  build/index_writer.cpp build/path_sorter.cpp build/replacement.cpp format/recipe.cpp)
lockstep_add_unit(lockstep index_watching COLD
  watch/editor.cpp watch/folder_watches.cpp watch/landmarks.cpp watch/watched_tree.cpp
  watch/watcher.cpp)
lockstep_add_vector_sources(format/string_loops.cpp)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  lockstep_add_vector_sources(format/checksum_avx2.cpp)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/format/checksum_avx2.cpp
                              PROPERTIES COMPILE_OPTIONS -mavx2 SKIP_PRECOMPILE_HEADERS ON)
endif()

lockstep_add_kernels(lockstep index
  KERNEL report_verdicts search/kernels/report_verdicts.kernel.h ReportVerdictsArgs
  KERNEL start_path_verdicts search/kernels/start_path_verdicts.kernel.h StartPathVerdictsArgs)
