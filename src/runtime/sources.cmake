set(sources
  backend.cpp
  batch.cpp
  buffer.cpp
  context.cpp
  counters.cpp
  device.cpp
  choice/device_chooser.cpp
  fork.cpp
  interop.cpp
  choice/known_answer.cpp
  recorder.cpp
  scratch_pool.cpp
  shared_library.cpp
  cpu/backend.cpp
  cpu/host_pages.cpp
  cpu/simd_dispatch.cpp
  cpu/thread_pool.cpp
  vulkan/adapter.cpp
  vulkan/api.cpp
  vulkan/backend.cpp
  vulkan/encoder.cpp
  vulkan/memory.cpp)
option(LOCKSTEP_LINUX_CALLS "On Linux, use its own calls; OFF tests those for other systems" ON)
if(LINUX AND LOCKSTEP_LINUX_CALLS)
  list(APPEND sources os/os_linux.cpp)
else()
  list(APPEND sources os/os_posix.cpp)
endif()
if(LOCKSTEP_HAS_CUDA)
  list(APPEND sources cuda/api.cpp cuda/backend.cpp)
  target_include_directories(lockstep_internals SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
else()
  list(APPEND sources cuda/absent.cpp)
endif()
lockstep_add_sources(${sources})

lockstep_add_kernels(lockstep runtime
  KERNEL copy_counted kernels/copy_counted.kernel.h CopyCountedArgs
  KERNEL known_answer kernels/known_answer.kernel.h KnownAnswerArgs
  KERNEL plan_grid kernels/plan_grid.kernel.h PlanGridArgs)
