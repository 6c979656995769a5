set(sources
  backend.cpp
  batch.cpp
  buffer.cpp
  context.cpp
  counters.cpp
  device.cpp
  device_chooser.cpp
  fork.cpp
  interop.cpp
  known_answer.cpp
  recorder.cpp
  scratch_pool.cpp
  shared_library.cpp
  cpu/cpu_backend.cpp
  cpu/host_pages.cpp
  cpu/simd_dispatch.cpp
  cpu/thread_pool.cpp
  vulkan/vulkan_adapter.cpp
  vulkan/vulkan_api.cpp
  vulkan/vulkan_backend.cpp
  vulkan/vulkan_encoder.cpp
  vulkan/vulkan_memory.cpp)
option(LOCKSTEP_LINUX_CALLS "On Linux, use its own calls; OFF tests those for other systems" ON)
if(LINUX AND LOCKSTEP_LINUX_CALLS)
  list(APPEND sources os/os_linux.cpp)
else()
  list(APPEND sources os/os_posix.cpp)
endif()
if(LOCKSTEP_HAS_CUDA)
  list(APPEND sources cuda/cuda_api.cpp cuda/cuda_backend.cpp)
  target_include_directories(lockstep_internals SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
else()
  list(APPEND sources cuda/cuda_absent.cpp)
endif()
lockstep_add_sources(${sources})

lockstep_add_kernels(lockstep runtime
  KERNEL copy_counted kernels/copy_counted.kernel.h CopyCountedArgs
  KERNEL known_answer kernels/known_answer.kernel.h KnownAnswerArgs
  KERNEL plan_grid kernels/plan_grid.kernel.h PlanGridArgs)
