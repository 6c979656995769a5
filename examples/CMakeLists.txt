find_package(Vulkan REQUIRED)

add_executable(depth_sort depth_sort/main.cpp depth_sort/renderer.cpp)
target_compile_options(depth_sort PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(depth_sort PRIVATE lockstep::lockstep Vulkan::Vulkan)
