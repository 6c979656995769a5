# Loading libstdc++, oneTBB and fmt takes a millisecond, which is half of a search for a rare word.
# So the command holds its own libstdc++ and fmt, and loads oneTBB with the first call of it.
option(LOCKSTEP_QUICK_START "Link the command so that it starts without shared C++ libraries" ON)

# oneTBB brings the shared libstdc++ after all. Exceptions cross it, so both must use one runtime.
set(quick_start_flags -static-libstdc++ LINKER:--gc-sections
    LINKER:--export-dynamic-symbol=__cxa_* LINKER:--export-dynamic-symbol=__gxx_personality_v0
    LINKER:--export-dynamic-symbol=_ZSt17*_exception*)

# A wheel finds the libraries to carry by what the command is linked to.
get_target_property(tbb_type TBB::tbb TYPE)
if(NOT LOCKSTEP_QUICK_START OR SKBUILD OR LOCKSTEP_SANITIZERS OR CMAKE_CROSSCOMPILING
   OR LOCKSTEP_LIBRARY_TYPE STREQUAL SHARED OR NOT tbb_type STREQUAL SHARED_LIBRARY
   OR NOT "${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_CXX_COMPILER_ID}"
          STREQUAL "Linux x86_64 GNU")
  return()
endif()
include(CheckLinkerFlag)
check_linker_flag(CXX "${quick_start_flags}" LOCKSTEP_CAN_START_QUICKLY)
if(NOT LOCKSTEP_CAN_START_QUICKLY)
  return()
endif()

# Free functions in tbb::detail::r1 are all that oneTBB's headers call.
get_target_property(tbb_file TBB::tbb LOCATION)
execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${tbb_file} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _ZN3tbb6detail2r1[0-9]+[a-z_]+E[A-Za-z0-9_]*" functions "${symbols}")
list(TRANSFORM functions REPLACE " T (.*)" "FORWARD_TO_TBB(\\1)\n")
string(JOIN "" functions ${functions})
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/tbb_functions.inc CONTENT "${functions}")

set(here ${CMAKE_CURRENT_LIST_DIR})
target_sources(lockstep_cli PRIVATE ${here}/lazy_tbb.cpp ${here}/own_fmt.cpp)
set_source_files_properties(${here}/lazy_tbb.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}
  COMPILE_DEFINITIONS LOCKSTEP_TBB_NAME="$<TARGET_SONAME_FILE_NAME:TBB::tbb>")
set_source_files_properties(${here}/own_fmt.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-fkeep-inline-functions;-ffunction-sections")
target_link_libraries(lockstep_cli PRIVATE TBB::tbb)
target_link_options(lockstep_cli PRIVATE ${quick_start_flags})
