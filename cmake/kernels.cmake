# Compiles kernel files to SPIR-V and CUDA images, and embeds them. See docs/kernels.md.

find_program(LOCKSTEP_GLSLC glslc REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)

set(LOCKSTEP_KERNEL_DIR ${PROJECT_BINARY_DIR}/generated)

# Writes the few lines that put one target's adapter around a kernel variant.
function(lockstep_write_kernel_wrapper path adapter name source args defines)
  set(text "")
  if(path MATCHES "\\.glsl$")
    set(text "#version 460\n")
  endif()
  foreach(define IN LISTS defines)
    string(REPLACE "=" " " define "${define}")
    string(APPEND text "#define ${define}\n")
  endforeach()
  string(APPEND text "#define KERNEL_ARGS ${args}\n#include \"${adapter}\"\n"
         "#include \"${source}\"\n#include \"kernel/entry.h\"\n"
         "DIALECT_BEGIN\nKERNEL_ENTRY(${name}, ${args})\nDIALECT_END\n")
  file(GENERATE OUTPUT ${path} CONTENT "${text}")
endfunction()

# Adds a kernel to a group, which lockstep_compile_kernels then compiles.
function(lockstep_add_kernel_variant group name source args defines)
  set(base ${LOCKSTEP_KERNEL_DIR}/${group}/${name})
  if(LOCKSTEP_PLAIN_LOADS)
    list(APPEND defines LOCKSTEP_PLAIN_LOADS)
  endif()
  set(kernel ${name} ${source} ${args})
  lockstep_write_kernel_wrapper(${base}.glsl kernel/adapters/glsl.h ${kernel} "${defines}")
  if(LOCKSTEP_HAS_CUDA)
    lockstep_write_kernel_wrapper(${base}.cu kernel/adapters/cuda.h ${kernel} "${defines}")
  endif()
  if(LOCKSTEP_BUILD_TESTS)
    lockstep_write_kernel_wrapper(${base}.sim.cpp simulator/adapter.h ${kernel} "${defines}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY LOCKSTEP_NAMES_${group} ${name})
  set_property(DIRECTORY APPEND PROPERTY LOCKSTEP_ARGUMENT_STRUCTS_${group} ${args})
endfunction()

# One command for the whole group, since glslc takes longer to start than to compile a kernel.
function(lockstep_compile_kernels target group)
  get_property(names DIRECTORY PROPERTY LOCKSTEP_NAMES_${group})
  get_property(structs DIRECTORY PROPERTY LOCKSTEP_ARGUMENT_STRUCTS_${group})
  set(folder ${LOCKSTEP_KERNEL_DIR}/${group})
  list(TRANSFORM names PREPEND ${folder}/ OUTPUT_VARIABLE bases)
  foreach(kind glsl cu ptx)
    list(TRANSFORM bases APPEND .${kind} OUTPUT_VARIABLE ${kind}_files)
  endforeach()
  # Not the project's folder, since games are built through this from an installed package too.
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
  set(includes -I${root}/src -I${root})
  # glslc lists every other header. Asking nvcc too would make it preprocess twice.
  file(GLOB adapters ${root}/src/kernel/adapters/*.h)

  set(cuda_commands "")
  if(LOCKSTEP_HAS_CUDA)
    list(TRANSFORM LOCKSTEP_CUDA_MACHINES PREPEND sm_ OUTPUT_VARIABLE codes)
    string(JOIN , codes ${codes} ${LOCKSTEP_CUDA_PTX})
    set(cuda_commands
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${LOCKSTEP_NVCC_FLAGS} ${includes} -ptx ${cu_files}
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fmad=false -arch=${LOCKSTEP_CUDA_PTX} -code=${codes}
              -fatbin ${ptx_files})
  endif()
  set(embedded ${folder}/${group}.embedded.cpp)
  add_custom_command(
    OUTPUT ${embedded}
    # Not optimised: drivers do that anyway, and SPIRV-Cross cannot translate the optimised atomics.
    COMMAND ${LOCKSTEP_GLSLC} --target-env=vulkan1.2 -fshader-stage=compute -O0 -Werror ${includes}
            -MD -c ${glsl_files}
    ${cuda_commands}
    COMMAND ${CMAKE_COMMAND} "-DNAMES=${names}" "-DARGUMENT_STRUCTS=${structs}" -DOUTPUT=${embedded}
            -DWITH_CUDA=${LOCKSTEP_HAS_CUDA} -P ${root}/cmake/embed_kernels.cmake
    WORKING_DIRECTORY ${folder}
    DEPENDS ${glsl_files} ${adapters} ${root}/cmake/embed_kernels.cmake
    DEPFILE ${embedded}.d
    COMMENT "Compiling the kernels of ${group}"
    VERBATIM)
  target_sources(${target} PRIVATE ${embedded})
  set_source_files_properties(${embedded} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  set_property(TARGET ${target} APPEND PROPERTY LOCKSTEP_KERNELS ${bases})
endfunction()

# lockstep_add_kernels(<target> <group>
#   KERNEL <name> <file> <argument struct> [WIDTHS] [<MACRO=VALUE>...]
#   KERNEL ...)
#
# Declares each kernel as lockstep::kernels::<name> in "generated/<group>_kernels.h". WIDTHS makes
# two, <name>_32 and <name>_64, with ITEM_BITS set. Files are relative to the calling list file.
function(lockstep_add_kernels target group)
  string(REPLACE ";" "," entries "${ARGN}")
  string(REGEX REPLACE "^KERNEL," "" entries "${entries}")
  string(REPLACE ",KERNEL," ";" entries "${entries}")
  foreach(entry IN LISTS entries)
    string(REPLACE "," ";" defines "${entry}")
    list(POP_FRONT defines name file args)
    file(RELATIVE_PATH source ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_LIST_DIR}/${file})
    if(WIDTHS IN_LIST defines)
      list(REMOVE_ITEM defines WIDTHS)
      foreach(bits 32 64)
        set(variant_defines ${defines} ITEM_BITS=${bits})
        lockstep_add_kernel_variant(${group} ${name}_${bits} ${source} ${args} "${variant_defines}")
      endforeach()
    else()
      lockstep_add_kernel_variant(${group} ${name} ${source} ${args} "${defines}")
    endif()
  endforeach()
  lockstep_compile_kernels(${target} ${group})

  get_property(names DIRECTORY PROPERTY LOCKSTEP_NAMES_${group})
  get_property(structs DIRECTORY PROPERTY LOCKSTEP_ARGUMENT_STRUCTS_${group})
  set(declarations "")
  foreach(name args IN ZIP_LISTS names structs)
    string(APPEND declarations "struct ${args};\nextern const runtime::Kernel<${args}> ${name};\n")
  endforeach()
  file(GENERATE OUTPUT ${LOCKSTEP_KERNEL_DIR}/${group}_kernels.h CONTENT
       "#pragma once\n#include \"runtime/kernel_code.h\"\nnamespace lockstep::kernels {\n${declarations}}\n")
endfunction()
