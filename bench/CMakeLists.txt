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
lockstep_add_benchmark(threads_bench threads_bench.cpp)

lockstep_add_benchmark(rollout_bench rollout_bench.cpp)
target_link_libraries(rollout_bench PRIVATE four_x_reference)

lockstep_add_benchmark(hash_bench hash_bench.cpp)
# bench/run unpacks a Boost there that is new enough to have the flat map.
if(EXISTS ${PROJECT_BINARY_DIR}/bench-data/boost)
  target_include_directories(hash_bench SYSTEM PRIVATE
                             ${PROJECT_BINARY_DIR}/bench-data/boost/usr/include)
endif()
find_package(absl QUIET)
if(absl_FOUND)
  target_compile_definitions(hash_bench PRIVATE HAS_ABSEIL_MAP)
  target_link_libraries(hash_bench PRIVATE absl::flat_hash_map)
endif()

# The peer, vqsort, is in a part of Highway that some installations leave out.
if(TARGET hwy::hwy_contrib)
  lockstep_add_benchmark(sort_bench sort_bench.cpp)
  target_link_libraries(sort_bench PRIVATE hwy::hwy_contrib)
endif()

lockstep_add_benchmark(gpu_systems_bench gpu_systems_bench.cpp)
target_compile_definitions(gpu_systems_bench PRIVATE
                           LOCKSTEP_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")

if(TARGET simulator)
  lockstep_add_benchmark(gpu_counts_bench gpu_counts_bench.cpp)
  target_compile_definitions(gpu_counts_bench PRIVATE
                             LOCKSTEP_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
  target_compile_options(gpu_counts_bench PRIVATE -O1)
  target_link_libraries(gpu_counts_bench PRIVATE simulator machine_code)
  # It checks every operation's machine code against the CPU.
  add_test(NAME simulator.machine_code COMMAND gpu_counts_bench --log-keys 14 --seed 1)
  set_tests_properties(simulator.machine_code PROPERTIES
                       SKIP_REGULAR_EXPRESSION "need nvcc and nvdisasm")
endif()

if(LOCKSTEP_HAS_CUDA AND TARGET CUDA::cudart_static)
  # CUB tunes itself for the architecture that it is compiled for, so each gets its own code.
  set(machines ${LOCKSTEP_CUDA_MACHINES})
  if(NOT machines)
    set(machines 75)
  endif()
  list(TRANSFORM machines REPLACE ".+"
       "-gencode=arch=compute_\\0,code=[sm_\\0,compute_\\0]" OUTPUT_VARIABLE targets)
  add_custom_command(
    OUTPUT cuda_peers.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O3 ${targets} -Xcompiler=-fPIC
            -c ${CMAKE_CURRENT_SOURCE_DIR}/cuda_peers.cu -o cuda_peers.o
    DEPENDS cuda_peers.cu cuda_peers.h
    VERBATIM)
  lockstep_add_benchmark(gpu_sort_bench gpu_sort_bench.cpp ${CMAKE_CURRENT_BINARY_DIR}/cuda_peers.o)
  target_link_libraries(gpu_sort_bench PRIVATE CUDA::cudart_static)
endif()
