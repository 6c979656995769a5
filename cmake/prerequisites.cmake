# Names all that is missing at once, with the command that installs it, before a search for one of
# them fails in CMake's own words.

function(lockstep_refuse_without packages)
  if(packages)
    list(JOIN packages " " packages)
    # The leading space keeps CMake from folding the line.
    message(FATAL_ERROR "Lockstep needs system packages that are missing. On Debian or Ubuntu, run:\n"
            " sudo apt-get install ${packages}\nElsewhere, install their equivalents.")
  endif()
endfunction()

function(lockstep_require_compiler)
  if(NOT CMAKE_CXX_COMPILER AND NOT CMAKE_TOOLCHAIN_FILE AND NOT DEFINED ENV{CXX})
    find_program(compiler NAMES c++ g++ clang++ NO_CACHE)
    if(NOT compiler)
      lockstep_refuse_without(g++)
    endif()
  endif()
endfunction()

function(lockstep_require_packages)
  set(missing "")
  foreach(entry CLI11=libcli11-dev fmt=libfmt-dev hwy=libhwy-dev TBB=libtbb-dev
                nlohmann_json=nlohmann-json3-dev curses.h=libncurses-dev re2/re2.h=libre2-dev
                utf8proc.h=libutf8proc-dev vulkan/vulkan_core.h=libvulkan-dev xxhash.h=libxxhash-dev)
    string(REPLACE "=" ";" entry ${entry})
    list(POP_FRONT entry sought package)
    unset(found)
    if(sought MATCHES "\\.h$")
      find_path(found ${sought} NO_CACHE)
    else()
      find_package(${sought} QUIET)
      set(found ${${sought}_FOUND})
    endif()
    if(NOT found)
      list(APPEND missing ${package})
    endif()
  endforeach()

  find_program(LOCKSTEP_GLSLC glslc)
  if(NOT LOCKSTEP_GLSLC)
    list(APPEND missing glslc)
  endif()
  if(LOCKSTEP_BUILD_PYTHON)
    find_package(Python QUIET COMPONENTS Interpreter Development.Module)
    if(NOT Python_FOUND)
      list(APPEND missing python3-dev)
    endif()
  endif()
  lockstep_refuse_without("${missing}")
endfunction()
