add_custom_target(benchmarks)

function(lockstep_add_benchmark name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE ${LOCKSTEP_WARNINGS})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE lockstep lockstep_internals)
  add_dependencies(benchmarks ${name})
endfunction()

lockstep_add_benchmark(line_hash_bench line_hash_bench.cpp)
lockstep_add_benchmark(scan_bench scan_bench.cpp)

# The peer, vqsort, is in a part of Highway that some installations leave out.
if(TARGET hwy::hwy_contrib)
  lockstep_add_benchmark(sort_bench sort_bench.cpp)
  target_link_libraries(sort_bench PRIVATE hwy::hwy_contrib)
endif()
