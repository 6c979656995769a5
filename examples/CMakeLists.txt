find_package(Vulkan REQUIRED)

add_library(example_renderer STATIC depth_sort/renderer.cpp)
target_compile_options(example_renderer PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(example_renderer PUBLIC Vulkan::Vulkan)

add_executable(depth_sort depth_sort/main.cpp)
target_compile_options(depth_sort PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(depth_sort PRIVATE example_renderer lockstep::lockstep)

find_package(OpenMP REQUIRED)

# The views need only their headers.
add_executable(openmp_tables openmp_tables/main.cpp)
target_compile_options(openmp_tables PRIVATE ${LOCKSTEP_WARNINGS})
target_include_directories(openmp_tables PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(openmp_tables PRIVATE OpenMP::OpenMP_CXX)

add_executable(connect_four connect_four/main.cpp)
lockstep_add_game(connect_four connect_four_code connect_four/connect_four.h)
target_compile_options(connect_four PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(connect_four PRIVATE lockstep::lockstep)
