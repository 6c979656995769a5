# A project that takes Lockstep in through add_subdirectory, with flags that would change its floats.
cmake_minimum_required(VERSION 3.25)
project(parent CXX)
enable_testing()
add_compile_options(-ffast-math)

cmake_path(SET checkout NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../..)
add_subdirectory(${checkout} lockstep)

add_executable(user ${checkout}/examples/connect_four/main.cpp)
lockstep_add_game(user connect_four_code ${checkout}/examples/connect_four/connect_four.h)
target_link_libraries(user PRIVATE lockstep::lockstep)
