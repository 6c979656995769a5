# The benchmark's baseline too, so it is built as such a program would be.
add_library(four_x_reference STATIC game.cpp units.cpp world.cpp)
target_compile_options(four_x_reference PRIVATE -O2 -Wall -Wextra)
target_compile_definitions(four_x_reference PUBLIC
                           LOCKSTEP_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_include_directories(four_x_reference PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(four_x_reference PUBLIC lockstep lockstep_internals)
