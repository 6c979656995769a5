find_package(OpenMP REQUIRED)

# Headers only, so that nothing in the program escapes the sanitizer. It cannot join another.
add_executable(view_tests view_test.cpp)
target_include_directories(view_tests PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(view_tests PRIVATE GTest::gtest_main OpenMP::OpenMP_CXX)
target_compile_options(view_tests PRIVATE -O1 -g1 -Wall -Wextra -fno-sanitize=all -fsanitize=thread)
target_link_options(view_tests PRIVATE -fno-sanitize=all -fsanitize=thread)

# GCC 12's ThreadSanitizer cannot start under the wide address randomisation of recent kernels.
execute_process(COMMAND setarch -R true RESULT_VARIABLE setarch_status OUTPUT_QUIET ERROR_QUIET)
if(setarch_status EQUAL 0)
  set(launcher setarch -R)
endif()
add_test(NAME views.thread_sanitizer COMMAND ${launcher} $<TARGET_FILE:view_tests>)
add_test(NAME views.thread_sanitizer_can_fail COMMAND ${launcher} $<TARGET_FILE:view_tests>
         --gtest_also_run_disabled_tests --gtest_filter=*Racy*)
set_tests_properties(views.thread_sanitizer_can_fail PROPERTIES
  PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")

if(LOCKSTEP_HAS_CUDA AND TARGET CUDA::cudart_static)
  add_custom_command(
    OUTPUT cuda_view_test.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -arch=compute_75 -Werror=all-warnings
            -I${PROJECT_SOURCE_DIR}/include -Xcompiler=-fPIC -MD -MF cuda_view_test.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/cuda_view_test.cu
            -o ${CMAKE_CURRENT_BINARY_DIR}/cuda_view_test.o
    DEPENDS cuda_view_test.cu
    DEPFILE cuda_view_test.d
    VERBATIM)
  add_executable(cuda_view_test ${CMAKE_CURRENT_BINARY_DIR}/cuda_view_test.o)
  set_target_properties(cuda_view_test PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(cuda_view_test PRIVATE CUDA::cudart_static)
  add_test(NAME gpu.cuda_views COMMAND cuda_view_test)
  set_tests_properties(gpu.cuda_views PROPERTIES SKIP_RETURN_CODE 77)
endif()
