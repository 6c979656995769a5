find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(lockstep_python NB_SUPPRESS_WARNINGS)
lockstep_add_unit(lockstep_python bindings
  native/arrays.cpp
  native/call.cpp
  native/devices.cpp
  native/module.cpp
  native/paths.cpp
  native/quality.cpp
  native/rollouts.cpp
  native/sorting.cpp
  native/tables.cpp)
set(package ${CMAKE_CURRENT_BINARY_DIR}/lockstep)
set_target_properties(lockstep_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(lockstep_python PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_compile_options(lockstep_python PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(lockstep_python PRIVATE lockstep)
target_link_options(lockstep_python PRIVATE
  $<$<PLATFORM_ID:Linux>:LINKER:--as-needed,--exclude-libs=ALL>)

if(SKBUILD)
  # Keeps libraries that were found outside the system's folders.
  set_target_properties(lockstep_python lockstep_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS lockstep_python DESTINATION lockstep COMPONENT python)
  install(TARGETS lockstep_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  # The tests and benchmarks import the package from the build folder.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lockstep lockstep/*)
  file(MAKE_DIRECTORY ${package})
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lockstep/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
