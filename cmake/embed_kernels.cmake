# Run with -P, in a group's folder: writes OUTPUT, which holds the SPIR-V and CUDA image of each of
# NAMES, and OUTPUT.d, which lists the files that they were compiled from.

# A string literal compiles many times faster than a list of numbers.
function(as_literal path variable)
  file(READ ${path} hex HEX)
  # Four bytes at a time is quicker, and both kinds of image are made of whole words.
  string(REGEX REPLACE "(..)(..)(..)(..)" "\\\\x\\1\\\\x\\2\\\\x\\3\\\\x\\4" escaped "${hex}")
  set(${variable} "\"${escaped}\"" PARENT_SCOPE)
endfunction()

set(code "#include \"runtime/kernel_code.h\"\nnamespace lockstep::kernels {\n")
set(sources "")
foreach(name args IN ZIP_LISTS NAMES ARGUMENT_STRUCTS)
  as_literal(${name}.spv spirv)
  string(APPEND code "alignas(4) static const unsigned char ${name}_spirv[] = ${spirv};\n")
  set(cuda_image nullptr)
  if(WITH_CUDA)
    set(cuda_image ${name}_cuda)
    as_literal(${name}.fatbin cuda)
    string(APPEND code "alignas(16) static const unsigned char ${cuda_image}[] = ${cuda};\n")
  endif()
  string(APPEND code "struct ${args};\nextern const runtime::Kernel<${args}> ${name} = "
         "{{\"${name}\", ${name}_spirv, sizeof(${name}_spirv) - 1, ${cuda_image}}};\n")

  file(READ ${name}.spv.d rule)
  string(REGEX MATCH "^[^:]*:([^\n]*)" rule "${rule}")
  string(APPEND sources "${CMAKE_MATCH_1}")
endforeach()

file(WRITE ${OUTPUT} "${code}}\n")
string(REPLACE " " "\\ " target "${OUTPUT}")
file(WRITE ${OUTPUT}.d "${target}:${sources}\n")
