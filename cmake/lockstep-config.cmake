include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(hwy)
find_dependency(TBB)
find_package(re2 CONFIG QUIET)

include(${CMAKE_CURRENT_LIST_DIR}/lockstep-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/cmake/game.cmake)
