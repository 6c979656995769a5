# Run at install time: puts the shared libraries that BINARY needs in FOLDER, with their licences.
# The C and C++ run-time libraries are left out, since GPU drivers need the machine's own.

file(GET_RUNTIME_DEPENDENCIES MODULES ${BINARY} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
file(MAKE_DIRECTORY ${FOLDER})
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${FOLDER}/${name})

  file(REAL_PATH ${library} file)
  execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(package AND EXISTS /usr/share/doc/${package}/copyright)
    file(COPY_FILE /usr/share/doc/${package}/copyright ${FOLDER}/${package}.copyright)
  else()
    message(WARNING "No licence was found for ${name}; add it before you hand on this wheel")
  endif()
endforeach()
