# Decides whether kernels are compiled for CUDA, and for which GPUs.

option(LOCKSTEP_WITH_CUDA "Build for CUDA if nvcc is found" ON)
set(lockstep_default_architectures native)
if(SKBUILD)
  set(lockstep_default_architectures all)
endif()
set(LOCKSTEP_CUDA_ARCHITECTURES ${lockstep_default_architectures} CACHE STRING
    "GPUs that get machine code: native, all, or a list such as 80;90. The rest run PTX")

# Lockstep's oldest GPU. A driver compiles its PTX for any later one.
set(LOCKSTEP_CUDA_PTX compute_75)
set(LOCKSTEP_NVCC_FLAGS -std=c++17 --fmad=false -arch=${LOCKSTEP_CUDA_PTX})

# Sets `problem` to what nvcc says if it cannot compile a kernel with these further flags.
function(lockstep_try_nvcc problem)
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/lockstep_probe)
  file(WRITE ${probe}.cu "#include \"kernel/adapters/cuda.h\"
using namespace lockstep::kernels;
__global__ void probe(U32Ptr p) { atomic_add(p, popcount(wave_inclusive_sum(load(p, 0u))), 1u); }
")
  execute_process(
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${LOCKSTEP_NVCC_FLAGS} ${ARGN} -fatbin
            -I${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../src ${probe}.cu -o ${probe}.fatbin
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  set(${problem} "" PARENT_SCOPE)
  if(NOT status EQUAL 0)
    set(${problem} "${output}(exit status: ${status})" PARENT_SCOPE)
  endif()
endfunction()

# Turns native or all into numbers, keeping those that this toolkit knows.
function(lockstep_list_cuda_architectures result)
  if(LOCKSTEP_CUDA_ARCHITECTURES STREQUAL all)
    # Turing, Ampere, Ada, Hopper, and Blackwell for servers and for desktops.
    set(wanted 75 80 89 90 100 120)
  elseif(LOCKSTEP_CUDA_ARCHITECTURES STREQUAL native)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE capabilities ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" wanted "${capabilities}")
    list(TRANSFORM wanted REPLACE "\\." "")
    list(REMOVE_DUPLICATES wanted)
  else()
    set(${result} ${LOCKSTEP_CUDA_ARCHITECTURES} PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
  set(kept "")
  foreach(number IN LISTS wanted)
    if(number GREATER_EQUAL 75 AND known MATCHES "sm_${number}\n")
      list(APPEND kept ${number})
    endif()
  endforeach()
  set(${result} ${kept} PARENT_SCOPE)
endfunction()

set(LOCKSTEP_HAS_CUDA OFF)
if(LOCKSTEP_WITH_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
if(LOCKSTEP_WITH_CUDA AND CUDAToolkit_NVCC_EXECUTABLE AND CUDAToolkit_INCLUDE_DIRS)
  lockstep_try_nvcc(lockstep_nvcc_problem)
  if(lockstep_nvcc_problem)
    message(WARNING "Lockstep is built without CUDA, since ${CUDAToolkit_NVCC_EXECUTABLE} cannot "
            "compile its kernels. Use a toolkit that supports this C++ compiler, or set "
            "LOCKSTEP_WITH_CUDA=OFF. nvcc said:\n${lockstep_nvcc_problem}")
  else()
    set(LOCKSTEP_HAS_CUDA ON)
    lockstep_list_cuda_architectures(LOCKSTEP_CUDA_MACHINES)
  endif()
endif()
message(STATUS "Lockstep's CUDA back end: ${LOCKSTEP_HAS_CUDA}")
