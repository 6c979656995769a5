find_package(Vulkan REQUIRED)

add_library(example_renderer STATIC depth_sort/renderer.cpp)
target_compile_options(example_renderer PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(example_renderer PUBLIC Vulkan::Vulkan)

add_executable(depth_sort depth_sort/main.cpp)
target_compile_options(depth_sort PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(depth_sort PRIVATE example_renderer lockstep::lockstep)
