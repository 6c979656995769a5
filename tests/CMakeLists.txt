find_package(Boost REQUIRED COMPONENTS context)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Kernels that exist to test the runtime and the checkers.
add_library(test_kernels OBJECT)
target_link_libraries(test_kernels PUBLIC lockstep_internals)
include(kernel/kernels/sources.cmake)
lockstep_add_game(test_kernels lottery_code apps/rollout/games/lottery.h PASSES 2)
lockstep_add_game(test_kernels checked_lottery_code apps/rollout/games/lottery.h PASSES 2 CHECKED)
lockstep_add_game(test_kernels nim_code apps/rollout/games/nim.h)

get_target_property(product_kernels lockstep LOCKSTEP_KERNELS)
get_target_property(simulated_kernels test_kernels LOCKSTEP_KERNELS)
list(APPEND simulated_kernels ${product_kernels})
list(TRANSFORM simulated_kernels APPEND .sim.cpp)
# Kernels are source, so they get its warnings.
set_source_files_properties(${simulated_kernels} PROPERTIES COMPILE_OPTIONS "${LOCKSTEP_WARNINGS}")
if(LOCKSTEP_SANITIZERS)
  # The sanitizer runs never simulate them.
  set(simulated_kernels "")
endif()

set(simulator_sources
  simulator/global_memory.cpp
  simulator/scheduler.cpp
  simulator/simulator_backend.cpp
  simulator/wave_access.cpp)
add_library(simulator OBJECT ${simulated_kernels})
lockstep_add_unit(simulator simulator ${simulator_sources})
target_include_directories(simulator PUBLIC . ${PROJECT_SOURCE_DIR})
target_link_libraries(simulator PUBLIC lockstep lockstep_internals Boost::context)

# Runs the kernels' CUDA machine code, to count its instructions.
add_library(machine_code OBJECT)
lockstep_add_unit(machine_code machine
  simulator/machine/arithmetic.cpp
  simulator/machine/listing.cpp
  simulator/machine/machine.cpp
  simulator/machine/memory.cpp)
target_compile_definitions(machine_code PRIVATE
  LOCKSTEP_DISASSEMBLE="${PROJECT_SOURCE_DIR}/scripts/disassemble-kernel"
  LOCKSTEP_BUILD_DIR="${PROJECT_BINARY_DIR}"
  LOCKSTEP_NVCC="$<$<BOOL:${LOCKSTEP_HAS_CUDA}>:${CUDAToolkit_NVCC_EXECUTABLE}>")
target_compile_options(machine_code PRIVATE -Wall -Wextra)
target_link_libraries(machine_code PUBLIC simulator)

add_library(test_support OBJECT)
lockstep_add_unit(test_support support COLD
  support/faulty_gpu.cpp
  support/test_device.cpp
  support/test_main.cpp)
set(shader_cache ${CMAKE_CURRENT_BINARY_DIR}/shader-cache)
target_compile_definitions(test_support PRIVATE LOCKSTEP_SHADER_CACHE="${shader_cache}")
target_link_libraries(test_support PUBLIC simulator GTest::gmock rapidcheck ${CMAKE_DL_LIBS})

# Tests spend their time in the library, and optimising them less halves their build.
function(lockstep_add_test_program name)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE simulator test_support test_kernels four_x_reference)
  target_compile_options(${name} PRIVATE -Og -Wall -Wextra)
  if(ARGN)
    lockstep_add_unit(${name} tests ${ARGN})
  endif()
endfunction()

# One suite, run on every device.
lockstep_add_test_program(device_tests)
lockstep_add_unit(device_tests arrays
  algorithms/copy/copy_test.cpp
  algorithms/racing_input_test.cpp
  algorithms/scale_test.cpp
  algorithms/scan/scan_test.cpp
  algorithms/sort/batch_test.cpp
  algorithms/sort/gpu_test.cpp
  algorithms/sort/sort_test.cpp
  algorithms/top_k/top_k_test.cpp
  kernel/dialect_test.cpp
  runtime/batch_test.cpp)
lockstep_add_unit(device_tests tables
  algorithms/hash/batch_test.cpp
  algorithms/hash/map_test.cpp
  algorithms/hash/multimap_test.cpp
  algorithms/hash/update_test.cpp)
lockstep_add_unit(device_tests columns
  algorithms/columns/aggregate_test.cpp
  algorithms/columns/relational_test.cpp)
lockstep_add_unit(device_tests index
  apps/find/index/index_test.cpp
  apps/find/index/watch_test.cpp)
lockstep_add_unit(device_tests apps
  algorithms/dedup/dedup_test.cpp
  apps/find/find_test.cpp
  apps/find/fuzzy_test.cpp
  apps/find/query_test.cpp
  apps/quality/quality_test.cpp
  apps/quality/sharing_test.cpp
  apps/quality/vmaf_v1_test.cpp
  apps/rollout/maps_test.cpp
  apps/rollout/own_game_test.cpp
  apps/rollout/rollout_test.cpp
  apps/rollout/rules_test.cpp)

# For builds that are slow or that run under an emulator: the suites of the CPU's vector code,
# without the simulator's kernels.
add_executable(sample_tests EXCLUDE_FROM_ALL)
lockstep_add_unit(sample_tests tests
  algorithms/columns/aggregate_test.cpp
  algorithms/columns/relational_test.cpp
  algorithms/dedup/dedup_test.cpp
  algorithms/hash/map_test.cpp
  algorithms/scan/scan_test.cpp
  algorithms/sort/sort_test.cpp
  algorithms/top_k/top_k_test.cpp
  apps/find/index/index_test.cpp
  apps/quality/quality_test.cpp
  apps/quality/vmaf_v1_test.cpp)
lockstep_add_unit(sample_tests support
  support/test_device.cpp support/test_main.cpp ${simulator_sources})
target_compile_definitions(sample_tests PRIVATE LOCKSTEP_SHADER_CACHE="${shader_cache}")
target_compile_options(sample_tests PRIVATE -Og)
target_include_directories(sample_tests PRIVATE . ${PROJECT_SOURCE_DIR})
target_link_libraries(sample_tests PRIVATE
  lockstep lockstep_internals Boost::context GTest::gmock rapidcheck ${CMAKE_DL_LIBS})

set(validation_complaint "Validation (Error|Warning)")
set(slow_suites "Sort*:TopK*:Hash*:Column*:Rollout*:OwnGame*:Quality.*")
foreach(device cpu lavapipe:4 lavapipe:8 lavapipe:16 simulator:32 simulator:64)
  string(REPLACE ":" "-" prefix ${device})
  set(one_by_one "*")
  if(device MATCHES lavapipe)
    set(one_by_one "-${slow_suites}")
  endif()
  gtest_discover_tests(device_tests TEST_PREFIX ${prefix}. TEST_FILTER ${one_by_one}
    DISCOVERY_TIMEOUT 60 PROPERTIES ENVIRONMENT LOCKSTEP_TEST_DEVICE=${device}
                                    FAIL_REGULAR_EXPRESSION "${validation_complaint}")
endforeach()

# Runs suites in one process, since on lavapipe each new one spends a second on their kernels.
function(lockstep_add_suites name device filter)
  add_test(NAME ${name} COMMAND device_tests --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "LOCKSTEP_TEST_DEVICE=${device};${ARGN}"
    FAIL_REGULAR_EXPRESSION "${validation_complaint}" SKIP_RETURN_CODE 77 COST 100)
endfunction()
# At the narrowest wave only. The command's and Python's tests run the same kernels at 8.
lockstep_add_suites(lavapipe-4.slow_suites lavapipe:4 ${slow_suites})

# Every run above takes each operation's default variant.
set(other_variants
    LOCKSTEP_VARIANTS=sort=ballot,top_k=radix,top_k_rows=sort,scan=two_pass,select=two_pass,insert=direct,rollout=passes)
set(suites_with_variants "Sort*:TopK*:Scan*:Select*:Batch*:Hash*.*LargeInserts*:OwnGame.*:Rollout.Steps*:Rollout.AGame*")
lockstep_add_suites(simulator-64.other_variants simulator:64 ${suites_with_variants} ${other_variants})
lockstep_add_suites(lavapipe-8.other_variants lavapipe:8 ${suites_with_variants} ${other_variants})

# No result depends on the hashes' seed, which is the tests' own in every run above.
foreach(device cpu simulator:32)
  string(REPLACE ":" "-" prefix ${device})
  lockstep_add_suites(${prefix}.other_hash_seed ${device} "Hash*.*Match*:Dedup.Keeps*:Dedup.Matches*"
                      LOCKSTEP_HASH_SEED=18446744073709551615)
endforeach()

foreach(gpu cuda vulkan)
  add_test(NAME gpu.${gpu} COMMAND device_tests)
  set_tests_properties(gpu.${gpu} PROPERTIES
    ENVIRONMENT LOCKSTEP_TEST_DEVICE=${gpu} SKIP_RETURN_CODE 77)
  lockstep_add_suites(gpu.${gpu}.other_variants ${gpu} ${suites_with_variants} ${other_variants})
endforeach()

# The runs above use the CPU's best vectors; these cover the narrower ones.
foreach(level baseline sse4 avx2)
  add_test(NAME cpu.simd-${level} COMMAND device_tests)
  set_tests_properties(cpu.simd-${level} PROPERTIES ENVIRONMENT
    "LOCKSTEP_SIMD=${level};GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4")
endforeach()

lockstep_add_test_program(runtime_tests
  algorithms/dedup/memory_test.cpp
  runtime/choice/cuda_visibility_test.cpp
  runtime/choice/fallback_test.cpp
  algorithms/hash/costs_test.cpp
  algorithms/hash/threads_test.cpp
  runtime/heap_test.cpp
  runtime/memory_test.cpp
  apps/quality/fallback_test.cpp
  apps/rollout/costs_test.cpp
  apps/rollout/released_names_test.cpp
  apps/tune/tune_test.cpp
  runtime/cpu/spare_pages_test.cpp
  runtime/cpu/thread_pool_test.cpp
  cli/selftest_test.cpp
  simulator/counts_test.cpp
  simulator/simulator_test.cpp
  algorithms/sort/costs_test.cpp
  algorithms/sort/instructions_test.cpp
  algorithms/sort/memory_test.cpp
  algorithms/scan/one_pass_test.cpp
  algorithms/top_k/costs_test.cpp)
target_link_libraries(runtime_tests PRIVATE lockstep_selftest machine_code)
add_library(two_card_driver MODULE runtime/choice/two_card_driver.cpp)
add_dependencies(runtime_tests two_card_driver)
target_compile_definitions(runtime_tests PRIVATE
  LOCKSTEP_TWO_CARD_DRIVER="$<TARGET_FILE:two_card_driver>")
if(LOCKSTEP_HAS_CUDA)
  lockstep_add_unit(runtime_tests tests runtime/cuda/host_test.cpp runtime/cuda/fake_driver.cpp)
  target_compile_definitions(runtime_tests PRIVATE
    LOCKSTEP_CUDA_STUB="${CUDAToolkit_LIBRARY_DIR}/stubs/libcuda.so")
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE})

  add_library(fake_libcuda MODULE runtime/cuda/fake_driver.cpp runtime/cuda/fake_libcuda.cpp)
  target_link_libraries(fake_libcuda PRIVATE simulator GTest::gtest)
  set_target_properties(fake_libcuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake-cuda)
  set_target_properties(simulator fake_libcuda PROPERTIES
                        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  set(fake_libcuda $<TARGET_FILE:fake_libcuda>)
endif()
gtest_discover_tests(runtime_tests TEST_PREFIX runtime. DISCOVERY_TIMEOUT 60)

# The parts of the quality feature that no device runs.
lockstep_add_test_program(quality_tests
  apps/quality/input/clips_test.cpp
  apps/quality/reference_test.cpp
  apps/quality/input/y4m_fuzzer.cpp
  apps/quality/input/y4m_test.cpp)
gtest_discover_tests(quality_tests TEST_PREFIX cpu. DISCOVERY_TIMEOUT 60)

lockstep_add_test_program(interop_tests
  runtime/vulkan/interop_test.cpp
  runtime/vulkan/shared_gpu_test.cpp)
target_link_libraries(interop_tests PRIVATE example_renderer)
gtest_discover_tests(interop_tests TEST_PREFIX runtime. DISCOVERY_TIMEOUT 60
  PROPERTIES ENVIRONMENT LOCKSTEP_TEST_DEVICE=lavapipe:8
             FAIL_REGULAR_EXPRESSION "${validation_complaint}")

add_test(NAME examples.depth_sort COMMAND depth_sort)
set(lavapipe_at_8 LP_NATIVE_VECTOR_WIDTH=256 MESA_SHADER_CACHE_DIR=${shader_cache}-8)
set(example_environment ${lavapipe_at_8}
  VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
  VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
add_test(NAME examples.connect_four COMMAND connect_four cpu vulkan)
set_tests_properties(examples.depth_sort examples.connect_four PROPERTIES
  ENVIRONMENT "${example_environment}" FAIL_REGULAR_EXPRESSION "${validation_complaint}")

add_test(NAME examples.openmp_tables COMMAND openmp_tables)
set_tests_properties(examples.openmp_tables PROPERTIES ENVIRONMENT OMP_NUM_THREADS=8)
add_subdirectory(algorithms/hash/views)

lockstep_add_test_program(validation_probe runtime/vulkan/validation_probe.cpp)
add_test(NAME runtime.ValidationLayer.CanFail COMMAND validation_probe)
set_tests_properties(runtime.ValidationLayer.CanFail PROPERTIES
  ENVIRONMENT LOCKSTEP_TEST_DEVICE=lavapipe:8
  PASS_REGULAR_EXPRESSION "${validation_complaint}" SKIP_RETURN_CODE 77)

function(lockstep_has_pytest result python)
  execute_process(COMMAND ${python} -c "import pytest" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(LOCKSTEP_PYTHON python3 HINTS /usr/bin VALIDATOR lockstep_has_pytest REQUIRED)

add_executable(compile_kernels static/compile_kernels.cpp)
target_link_libraries(compile_kernels PRIVATE lockstep lockstep_internals)

list(APPEND product_kernels ${LOCKSTEP_KERNEL_DIR}/test/float_chain)
list(JOIN product_kernels "\", \"" kernel_list)
set(manifest ${CMAKE_CURRENT_BINARY_DIR}/kernel_manifest.json)
file(GENERATE OUTPUT ${manifest} CONTENT "{\"nvcc\": \"${nvcc}\", \"kernels\": [\"${kernel_list}\"],
  \"compile_kernels\": \"$<TARGET_FILE:compile_kernels>\",
  \"plain_loads\": $<BOOL:${LOCKSTEP_PLAIN_LOADS}>}\n")

# Each file is one CTest test. Its own count of passes and skips goes to a report for ./check.
file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(file IN LISTS python_tests)
  string(REGEX REPLACE "/test_(.*)\\.py" ".\\1" name ${file})
  set(python ${LOCKSTEP_PYTHON})
  if(file MATCHES "^python/")
    if(NOT LOCKSTEP_BUILD_PYTHON)
      continue()
    endif()
    set(python ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
        HYPOTHESIS_STORAGE_DIRECTORY=${CMAKE_CURRENT_BINARY_DIR}/hypothesis
        LOCKSTEP_FAKE_LIBCUDA=${fake_libcuda} ${Python_EXECUTABLE})
  endif()
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${python} -B -m pytest ${file}
            --junitxml=${CMAKE_CURRENT_BINARY_DIR}/reports/${name}.xml)
  set(environment LOCKSTEP_BINARY=$<TARGET_FILE:lockstep_cli> LOCKSTEP_KERNEL_MANIFEST=${manifest}
      LOCKSTEP_SANITIZERS=${LOCKSTEP_SANITIZERS} ${lavapipe_at_8})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

add_custom_target(cpu_tests DEPENDS device_tests lockstep_cli)
add_dependencies(cpu_tests quality_tests)
