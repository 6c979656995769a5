lockstep_add_unit(lockstep runtime
  backend.cpp batch.cpp buffer.cpp context.cpp counters.cpp device.cpp fork.cpp interop.cpp
  recorder.cpp scratch_pool.cpp shared_library.cpp transfer.cpp
  choice/cuda_visibility.cpp choice/device_chooser.cpp choice/known_answer.cpp choice/variants.cpp
  choice/workload.cpp
  cpu/backend.cpp cpu/brief_threads.cpp cpu/host_pages.cpp cpu/parallel.cpp cpu/pipe_writer.cpp
  cpu/simd_dispatch.cpp cpu/spare_pages.cpp cpu/thread_pool.cpp cpu/worker_threads.cpp)
lockstep_add_unit(lockstep readers COLD choice/tuning_cache.cpp)
lockstep_add_unit(lockstep gpu COLD
  vulkan/adapter.cpp vulkan/api.cpp vulkan/backend.cpp vulkan/encoder.cpp vulkan/memory.cpp
  vulkan/recording.cpp vulkan/submits.cpp)

option(LOCKSTEP_LINUX_CALLS "On Linux, use its own calls; OFF tests those for other systems" ON)
if(LINUX AND LOCKSTEP_LINUX_CALLS)
  lockstep_add_unit(lockstep runtime os/os_linux.cpp)
else()
  lockstep_add_unit(lockstep runtime os/os_posix.cpp)
endif()
if(LOCKSTEP_HAS_CUDA)
  lockstep_add_unit(lockstep gpu COLD cuda/api.cpp cuda/backend.cpp)
  target_include_directories(lockstep_internals SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
else()
  lockstep_add_unit(lockstep gpu COLD cuda/absent.cpp)
endif()

lockstep_add_kernels(lockstep runtime
  KERNEL copy_counted kernels/copy_counted.kernel.h CopyCountedArgs
  KERNEL known_answer kernels/known_answer.kernel.h KnownAnswerArgs
  KERNEL plan_grid kernels/plan_grid.kernel.h PlanGridArgs)
