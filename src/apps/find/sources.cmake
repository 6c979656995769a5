lockstep_add_unit(lockstep find
  crawl.cpp find.cpp folder_reader.cpp gitignore.cpp list_format.cpp query_filter.cpp roots.cpp
  query/character_set.cpp query/file_conditions.cpp query/fuzzy.cpp query/glob.cpp
  query/matched_bytes.cpp query/plan.cpp query/posix_regex.cpp query/regex.cpp query/unicode.cpp
  gpu/line_search.cpp gpu/query_plan.cpp)
lockstep_add_vector_sources(cpu/in_order.cpp cpu/search.cpp query/ascii.cpp)

lockstep_add_kernels(lockstep find
  KERNEL end_condition kernels/end_condition.kernel.h EndConditionArgs
  KERNEL judge_paths kernels/judge_paths.kernel.h JudgePathsArgs
  KERNEL mark_lines kernels/mark_lines.kernel.h MarkLinesArgs
  KERNEL match_literal kernels/match_literal.kernel.h MatchLiteralArgs
  KERNEL read_folders kernels/read_folders.kernel.h ReadFoldersArgs
  KERNEL score_fuzzy kernels/score_fuzzy.kernel.h ScoreFuzzyArgs
  KERNEL start_line_verdicts kernels/start_line_verdicts.kernel.h StartLineVerdictsArgs)

# Since 2023 RE2 needs Abseil too, which its CMake package names. Debian 12's has no such package.
find_package(re2 CONFIG QUIET)
if(re2_FOUND)
  set(LOCKSTEP_RE2 re2::re2)
else()
  find_library(LOCKSTEP_RE2 re2 REQUIRED)
endif()
find_library(LOCKSTEP_UTF8PROC utf8proc REQUIRED)
target_link_libraries(lockstep PRIVATE ${LOCKSTEP_RE2} ${LOCKSTEP_UTF8PROC})
target_link_libraries(lockstep_internals INTERFACE ${LOCKSTEP_RE2} ${LOCKSTEP_UTF8PROC})

include(${CMAKE_CURRENT_LIST_DIR}/index/sources.cmake)
