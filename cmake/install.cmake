include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lockstep)

install(TARGETS lockstep EXPORT lockstep_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET lockstep_cli)
  install(TARGETS lockstep_cli)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/lockstep TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

# What lockstep_add_game needs, laid out as it is here.
install(FILES cmake/cuda.cmake cmake/embed_kernels.cmake cmake/game.cmake cmake/kernels.cmake
        DESTINATION ${package_dir}/cmake)
install(DIRECTORY src/kernel DESTINATION ${package_dir}/src)
install(DIRECTORY src/apps/rollout/kernels DESTINATION ${package_dir}/src/apps/rollout)
install(FILES src/runtime/kernel_code.h DESTINATION ${package_dir}/src/runtime)

install(EXPORT lockstep_targets NAMESPACE lockstep:: FILE lockstep-targets.cmake
        DESTINATION ${package_dir})

write_basic_package_version_file(${PROJECT_BINARY_DIR}/lockstep-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/lockstep-config.cmake
              ${PROJECT_BINARY_DIR}/lockstep-config-version.cmake
        DESTINATION ${package_dir})
