find_path(LOCKSTEP_VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)

# Only the GPU bundle asks for SHARED, so that its programs hold the kernels once.
if(NOT LOCKSTEP_LIBRARY_TYPE)
  set(LOCKSTEP_LIBRARY_TYPE STATIC)
endif()
add_library(lockstep ${LOCKSTEP_LIBRARY_TYPE})
add_library(lockstep::lockstep ALIAS lockstep)
set_target_properties(lockstep PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(lockstep PUBLIC cxx_std_20)
target_compile_options(lockstep PRIVATE ${LOCKSTEP_WARNINGS} -fno-semantic-interposition)
target_include_directories(lockstep PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(lockstep PRIVATE fmt::fmt hwy::hwy TBB::tbb ${CMAKE_DL_LIBS})

# What the library's own code needs to compile. Tests and benchmarks that look inside link it too.
add_library(lockstep_internals INTERFACE)
target_include_directories(lockstep_internals INTERFACE . ${PROJECT_BINARY_DIR})
target_include_directories(lockstep_internals SYSTEM INTERFACE ${LOCKSTEP_VULKAN_HEADERS})
target_link_libraries(lockstep_internals INTERFACE fmt::fmt hwy::hwy TBB::tbb)
# simd_dispatch.h never picks these targets, so compiling them would only cost time. The bits below
# HWY_AVX3 are the later kinds of AVX-512, which Highway 1.0.3 compiles only if asked.
set(unused_targets HWY_SSSE3)
if(hwy_VERSION VERSION_GREATER 1.0.3)
  set(unused_targets "(HWY_SSSE3|(HWY_AVX3-1))")
endif()
target_compile_definitions(lockstep_internals INTERFACE HWY_DISABLED_TARGETS=${unused_targets})
target_link_libraries(lockstep PRIVATE $<BUILD_INTERFACE:lockstep_internals>)
lockstep_precompile(lockstep <fmt/format.h> <immintrin.h> <oneapi/tbb/task_arena.h>)

# Adds files that are compiled for particular vectors, and so cannot share a unit.
function(lockstep_add_vector_sources)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
  target_sources(lockstep PRIVATE ${ARGN})
endfunction()

# The switch is private to CUDA's headers, so it is used only with a toolkit on which it works.
if(LOCKSTEP_HAS_CUDA)
  set(without_maths -D__COMMON_FUNCTIONS_H__
      -Xcompiler=-include,${CMAKE_CURRENT_SOURCE_DIR}/kernel/adapters/cuda_without_maths.h)
  lockstep_try_nvcc(problem ${without_maths})
  if(NOT problem)
    list(APPEND LOCKSTEP_NVCC_FLAGS ${without_maths})
  endif()
endif()

# Included rather than added, since CMake ties a generated file to the directory of its target.
include(runtime/sources.cmake)
include(algorithms/copy/sources.cmake)
include(algorithms/scan/sources.cmake)
include(algorithms/sort/sources.cmake)
include(algorithms/top_k/sources.cmake)
include(algorithms/hash/sources.cmake)
include(algorithms/lines/sources.cmake)
include(algorithms/dedup/sources.cmake)
include(algorithms/columns/sources.cmake)
include(apps/find/sources.cmake)
include(apps/rollout/sources.cmake)
include(apps/quality/sources.cmake)
include(apps/tune/sources.cmake)
