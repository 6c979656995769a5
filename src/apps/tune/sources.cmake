lockstep_add_unit(lockstep readers COLD stopwatch.cpp trial.cpp tune.cpp)

# After every kernel has been added.
get_target_property(kernels lockstep LOCKSTEP_KERNELS)
get_target_property(embedded lockstep SOURCES)
list(FILTER embedded INCLUDE REGEX "\\.embedded\\.cpp$")
set(digest ${LOCKSTEP_KERNEL_DIR}/build_digest.cpp)
add_custom_command(
  OUTPUT ${digest}
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} "-DKERNELS=${kernels}" -DOUTPUT=${digest}
          -P ${PROJECT_SOURCE_DIR}/cmake/build_digest.cmake
  DEPENDS ${embedded} ${PROJECT_SOURCE_DIR}/cmake/build_digest.cmake
  VERBATIM)
target_sources(lockstep PRIVATE ${digest})
set_source_files_properties(${digest} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
