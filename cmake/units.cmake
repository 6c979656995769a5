# Most of a small file's compile time goes to the same headers and template instances as its
# neighbours', so files are compiled together, in units (a unity build).

# lockstep_add_unit(<target> <unit> [COLD] <file>...)
#
# Adds files, named relative to the calling list file, to a unit that may have others already.
# Names that are local to a file must differ within its unit. COLD is for code with no loop over a
# user's items, which is optimised less. CMake's own unity builds cannot give a unit its own flags.
function(lockstep_add_unit target unit)
  cmake_parse_arguments(PARSE_ARGV 2 unit COLD "" "")
  list(TRANSFORM unit_UNPARSED_ARGUMENTS PREPEND ${CMAKE_CURRENT_LIST_DIR}/ OUTPUT_VARIABLE files)
  set(options "")
  if(LOCKSTEP_UNITS)
    set(members LOCKSTEP_UNIT_${unit})
    get_property(exists TARGET ${target} PROPERTY ${members} SET)
    set_property(TARGET ${target} APPEND PROPERTY ${members} ${files})
    if(exists)
      return()
    endif()
    set(files ${CMAKE_CURRENT_BINARY_DIR}/units/${target}/${unit}.cpp)
    file(GENERATE OUTPUT ${files} CONTENT
         "#include \"$<JOIN:$<TARGET_PROPERTY:${target},${members}>,\"\n#include \">\"\n")
    # GCC takes any included file for a header, whose local types other files might need.
    list(APPEND options $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
  if(unit_COLD)
    list(APPEND options $<$<CONFIG:Release>:-O1>)
    # Newer compilers refuse a header that was precompiled at another level.
    if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
      set_property(SOURCE ${files} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endif()
  target_sources(${target} PRIVATE ${files})
  set_property(SOURCE ${files} APPEND PROPERTY COMPILE_OPTIONS ${options})
endfunction()
