find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
# Static where it can be: loading the shared ones would add 0.3 ms to every command.
find_library(LOCKSTEP_NCURSESW NAMES libncursesw.a ncursesw REQUIRED)
find_library(LOCKSTEP_TINFO NAMES libtinfo.a tinfo ncursesw REQUIRED)

add_executable(lockstep_cli
  array_file.cpp
  binary_file.cpp
  command_line.cpp
  devices_command.cpp
  find_command.cpp
  find_sources.cpp
  index_command.cpp
  index_names.cpp
  json_reports.cpp
  live_search.cpp
  main.cpp
  npy_header.cpp
  output.cpp
  picker.cpp
  quality_command.cpp
  quality_log.cpp
  quality_report.cpp
  quoting.cpp
  rollout_command.cpp
  rollout_reports.cpp
  sort_command.cpp
  terminal.cpp
  text_input.cpp
  uniq_command.cpp)
set_target_properties(lockstep_cli PROPERTIES OUTPUT_NAME lockstep)
target_compile_definitions(lockstep_cli PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_compile_options(lockstep_cli PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(lockstep_cli PRIVATE
  lockstep CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json ${LOCKSTEP_UTF8PROC}
  ${LOCKSTEP_NCURSESW} ${LOCKSTEP_TINFO} ${CMAKE_DL_LIBS})
# Nothing of libhwy.so is used on x86-64, and loading it costs 4 ms.
target_link_options(lockstep_cli PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
