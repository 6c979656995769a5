cmake_minimum_required(VERSION 3.25)
project(lockstep VERSION 0.1.0 LANGUAGES CXX)

option(LOCKSTEP_BUILD_TESTS "Build the tests" OFF)
option(LOCKSTEP_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(LOCKSTEP_WITH_CUDA "Build the CUDA back end if nvcc is found" ON)
option(LOCKSTEP_PLAIN_LOADS "Kernels read without the read-only cache, to measure its worth" OFF)
option(LOCKSTEP_WERROR "Treat warnings in the library and the command as errors" OFF)
set(LOCKSTEP_SANITIZERS "" CACHE STRING "A list for -fsanitize, such as address,undefined")
set(LOCKSTEP_CUDA_ARCHITECTURES "75;80;90" CACHE STRING
    "GPUs that get machine code; the driver compiles PTX for newer ones")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# A fused multiply-add would change results from one CPU to the next.
add_compile_options(-ffp-contract=off)
if(LOCKSTEP_SANITIZERS)
  add_compile_options(-fsanitize=${LOCKSTEP_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${LOCKSTEP_SANITIZERS})
endif()

set(LOCKSTEP_WARNINGS -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)
if(LOCKSTEP_WERROR)
  list(APPEND LOCKSTEP_WARNINGS -Werror)
endif()

find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
include(cmake/kernels.cmake)

add_subdirectory(src)
add_subdirectory(cli)
include(cmake/install.cmake)

if(LOCKSTEP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(LOCKSTEP_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
