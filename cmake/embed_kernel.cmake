# Run with -P: writes BASE.cpp, which holds a kernel's SPIR-V and CUDA image.

# A string literal compiles many times faster than a list of numbers.
function(as_literal path variable)
  file(READ ${path} hex HEX)
  # Four bytes at a time is quicker. Both kinds of image are made of whole words.
  string(REGEX REPLACE "(..)(..)(..)(..)" "\\\\x\\1\\\\x\\2\\\\x\\3\\\\x\\4" escaped "${hex}")
  set(${variable} "\"${escaped}\"" PARENT_SCOPE)
endfunction()

as_literal(${BASE}.spv spirv)
set(cuda_definition "constexpr const unsigned char* kCuda = nullptr;")
if(WITH_CUDA)
  as_literal(${BASE}.fatbin cuda)
  set(cuda_definition "alignas(16) static const unsigned char kCuda[] = ${cuda};")
endif()

file(WRITE ${BASE}.cpp "#include \"runtime/kernel_code.h\"
namespace lockstep::kernels {
alignas(4) static const unsigned char kSpirv[] = ${spirv};
${cuda_definition}
struct ${ARGS};
extern const runtime::Kernel<${ARGS}> ${NAME} = {{\"${NAME}\", kSpirv, sizeof(kSpirv) - 1, kCuda}};
}
")
