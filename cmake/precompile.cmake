# lockstep_precompile(<target> [<header>]...)
#
# Parses the usual standard headers, and these, once for the target instead of once for each file.
# Files still include what they use: scripts/lint reads them without this.
function(lockstep_precompile target)
  # GCC 12 crashes on <arm_sve.h> after a precompiled header.
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    return()
  endif()
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <atomic> <chrono> <cmath> <functional> <map> <memory> <mutex> <optional>
    <span> <stop_token> <string> <vector> ${ARGN})
endfunction()
