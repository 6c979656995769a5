find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
# Static where it can be: loading the shared ones would add 0.3 ms to every command.
find_library(LOCKSTEP_NCURSESW NAMES libncursesw.a ncursesw REQUIRED)
find_library(LOCKSTEP_TINFO NAMES libtinfo.a tinfo ncursesw REQUIRED)
# The same for the library's own. An archive that comes first leaves the shared one unneeded.
set(archives "")
foreach(library ${LOCKSTEP_RE2} ${LOCKSTEP_UTF8PROC})
  string(REGEX REPLACE "\\.so$" ".a" archive ${library})
  if(EXISTS ${archive})
    list(APPEND archives ${archive})
  endif()
endforeach()

# Apart, so that tests can hand it a faulty device.
add_library(lockstep_selftest OBJECT)
lockstep_add_unit(lockstep_selftest checks
  selftest/answer.cpp
  selftest/array_checks.cpp
  selftest/column_checks.cpp
  selftest/quality_checks.cpp
  selftest/rollout_checks.cpp
  selftest/selftest.cpp
  selftest/table_checks.cpp
  selftest/temporary_folder.cpp
  selftest/text_checks.cpp)
target_include_directories(lockstep_selftest PUBLIC .)
# Its time is spent in the library, and this shortens its build.
target_compile_options(lockstep_selftest PRIVATE ${LOCKSTEP_WARNINGS} -Og)
target_link_libraries(lockstep_selftest PUBLIC lockstep fmt::fmt)

add_executable(lockstep_cli)
lockstep_add_unit(lockstep_cli commands COLD
  common/binary_file.cpp
  common/command_line.cpp
  common/device_table.cpp
  common/file_clashes.cpp
  common/index_names.cpp
  common/json_reports.cpp
  common/option_syntax.cpp
  common/output.cpp
  common/quoting.cpp
  common/text_input.cpp
  completions/command.cpp
  devices/command.cpp
  find/command.cpp
  find/file_filters.cpp
  find/growing_index.cpp
  find/live_search.cpp
  find/picker.cpp
  find/prompt.cpp
  find/sources.cpp
  find/terminal.cpp
  index/command.cpp
  index/status.cpp
  main.cpp
  manual/command.cpp
  rollout/balance_page.cpp
  rollout/command.cpp
  rollout/reports.cpp
  rollout/sweep.cpp
  selftest/command.cpp
  sort/array_file.cpp
  sort/command.cpp
  sort/npy_header.cpp
  tune/command.cpp
  uniq/command.cpp)
lockstep_add_unit(lockstep_cli video_commands COLD
  models/command.cpp
  quality/command.cpp
  quality/flags.cpp
  quality/log.cpp
  quality/summary.cpp)
set_target_properties(lockstep_cli PROPERTIES OUTPUT_NAME lockstep)
target_compile_definitions(lockstep_cli PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
# For runtime/cpu/pipe_writer.h alone, which is no part of the API.
target_include_directories(lockstep_cli PRIVATE ../src)
target_compile_options(lockstep_cli PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(lockstep_cli PRIVATE
  lockstep lockstep_selftest ${archives} CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
  ${LOCKSTEP_UTF8PROC} ${LOCKSTEP_NCURSESW} ${LOCKSTEP_TINFO} ${CMAKE_DL_LIBS})
# Nothing of libhwy.so is used on x86-64, and loading it costs 4 ms.
target_link_options(lockstep_cli PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
include(quick_start/quick_start.cmake)

set(cuda "no CUDA")
if(LOCKSTEP_HAS_CUDA)
  set(cuda "CUDA ${CUDAToolkit_VERSION}")
endif()
string(JOIN ", " build "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
       "$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,no build type>" "Highway ${hwy_VERSION}"
       "oneTBB ${TBB_VERSION}" ${cuda})
target_compile_definitions(lockstep_cli PRIVATE "LOCKSTEP_BUILD=\"${build}\"")

# The unit names the command's place, which is known only when it is installed.
if(LOCKSTEP_INSTALL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  include(GNUInstallDirs)
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/lockstep-index.service)
  install(CODE "
    cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${CMAKE_INSTALL_BINDIR}]] lockstep OUTPUT_VARIABLE command)
    cmake_path(ABSOLUTE_PATH command NORMALIZE)
    string(REPLACE % %% command \"\${command}\")
    configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/index/lockstep-index.service.in]] [[${unit}]] @ONLY)")
  install(FILES ${unit} DESTINATION ${CMAKE_INSTALL_DATADIR}/systemd/user)
endif()

# The command writes its own manual page and completions, so they need a machine that can run it.
if(LOCKSTEP_INSTALL AND (CMAKE_CROSSCOMPILING_EMULATOR OR NOT CMAKE_CROSSCOMPILING))
  include(GNUInstallDirs)
  function(lockstep_install_output file folder)
    add_custom_command(TARGET lockstep_cli POST_BUILD COMMAND lockstep_cli ${ARGN} > ${file}
                       BYPRODUCTS ${file} VERBATIM)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${folder})
  endfunction()
  lockstep_install_output(lockstep.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
  lockstep_install_output(lockstep.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
                          completions bash)
  lockstep_install_output(_lockstep ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completions zsh)
  lockstep_install_output(lockstep.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d
                          completions fish)
endif()
