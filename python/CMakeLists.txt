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
  native/index.cpp
  native/paths.cpp
  native/quality.cpp
  native/rollouts.cpp
  native/sorting.cpp
  native/streams.cpp
  native/tables.cpp)
lockstep_add_unit(lockstep_python column_bindings
  native/arrow.cpp
  native/columns.cpp
  native/strings.cpp)
# nanobind optimises for size, but this file loops over every game in every step.
target_sources(lockstep_python PRIVATE native/games.cpp)
set_source_files_properties(native/games.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
set(package ${CMAKE_CURRENT_BINARY_DIR}/lockstep)
set_target_properties(lockstep_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(lockstep_python PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_compile_options(lockstep_python PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(lockstep_python PRIVATE lockstep ${LOCKSTEP_UTF8PROC})
target_link_options(lockstep_python PRIVATE
  $<$<PLATFORM_ID:Linux>:LINKER:--as-needed,--exclude-libs=ALL>)

if(SKBUILD)
  install(TARGETS lockstep_python DESTINATION lockstep COMPONENT python)
  install(TARGETS lockstep_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)

  # What `Game.compile` needs, laid out as it is here.
  foreach(folder kernel apps/rollout/kernels)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/${folder}/ DESTINATION lockstep/dialect/${folder}
            COMPONENT python)
  endforeach()
  install(FILES ${PROJECT_SOURCE_DIR}/src/runtime/kernel_code.h DESTINATION lockstep/dialect/runtime
          COMPONENT python)

  # The wheel carries the libraries that it needs. auditwheel would do this too, but it puts the
  # command behind a Python script, which takes longer to start than a search takes to run.
  function(lockstep_bundle_libraries target folder from_target)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${from_target})
    install(CODE "set(BINARY \"$<TARGET_FILE:${target}>\")
                  set(FOLDER \"${folder}\")
                  include(\"${PROJECT_SOURCE_DIR}/cmake/bundle_libraries.cmake\")" COMPONENT python)
    # Unlike a RUNPATH, an RPATH also serves those libraries' own needs.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endfunction()
  if(LINUX)
    # Two copies, since the way from a command to the packages differs among Python installations.
    lockstep_bundle_libraries(lockstep_python ${SKBUILD_PLATLIB_DIR}/lockstep/libs libs)
    lockstep_bundle_libraries(lockstep_cli ${SKBUILD_DATA_DIR}/lib/lockstep ../lib/lockstep)
  else()
    set_target_properties(lockstep_python lockstep_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
else()
  # The tests and benchmarks import the package from the build folder.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lockstep lockstep/*)
  file(MAKE_DIRECTORY ${package})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src ${package}/dialect SYMBOLIC)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lockstep/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
