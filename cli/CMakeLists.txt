find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(LOCKSTEP_UTF8PROC utf8proc REQUIRED)

add_executable(lockstep_cli
  array_file.cpp
  binary_file.cpp
  command_line.cpp
  devices_command.cpp
  find_command.cpp
  json_reports.cpp
  main.cpp
  npy_header.cpp
  output.cpp
  quality_command.cpp
  quality_log.cpp
  quality_report.cpp
  quoting.cpp
  sort_command.cpp
  text_input.cpp
  uniq_command.cpp)
set_target_properties(lockstep_cli PROPERTIES OUTPUT_NAME lockstep)
target_compile_definitions(lockstep_cli PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_compile_options(lockstep_cli PRIVATE ${LOCKSTEP_WARNINGS})
target_link_libraries(lockstep_cli PRIVATE
  lockstep CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json ${LOCKSTEP_UTF8PROC})
# Nothing of libhwy.so is used on x86-64, and loading it costs 4 ms.
target_link_options(lockstep_cli PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
