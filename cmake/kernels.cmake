# Compiles kernel files to SPIR-V and CUDA images, and embeds them. See docs/kernels.md.

find_program(LOCKSTEP_GLSLC glslc REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)

set(LOCKSTEP_KERNEL_DIR ${PROJECT_BINARY_DIR}/generated)

# Writes the few lines that put one target's adapter around a kernel variant.
function(lockstep_write_kernel_wrapper path adapter name source args defines)
  set(text "")
  if(path MATCHES "\\.comp$")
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

function(lockstep_add_kernel_variant target group name source args defines)
  set(base ${LOCKSTEP_KERNEL_DIR}/${group}/${name})
  # Not the project's folder, since games are built through this from an installed package too.
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
  set(includes -I${root}/src -I${root})
  if(LOCKSTEP_PLAIN_LOADS)
    list(APPEND defines LOCKSTEP_PLAIN_LOADS)
  endif()

  # Not optimised: drivers do that anyway, and SPIRV-Cross cannot translate the optimised atomics.
  lockstep_write_kernel_wrapper(${base}.comp kernel/adapters/glsl.h
                                ${name} ${source} ${args} "${defines}")
  add_custom_command(
    OUTPUT ${base}.spv
    COMMAND ${LOCKSTEP_GLSLC} --target-env=vulkan1.2 -O0 -Werror ${includes}
            -MD -MF ${base}.spv.d ${base}.comp -o ${base}.spv
    DEPENDS ${base}.comp
    DEPFILE ${base}.spv.d
    VERBATIM)
  set(images ${base}.spv)

  if(LOCKSTEP_HAS_CUDA)
    lockstep_write_kernel_wrapper(${base}.cu kernel/adapters/cuda.h
                                  ${name} ${source} ${args} "${defines}")
    list(TRANSFORM LOCKSTEP_CUDA_MACHINES PREPEND sm_ OUTPUT_VARIABLE codes)
    string(JOIN , codes ${codes} ${LOCKSTEP_CUDA_PTX})
    # The SPIR-V depends on the same headers, but for the adapters. Asking nvcc for the list would
    # make it preprocess twice.
    file(GLOB adapters ${root}/src/kernel/adapters/*.h)
    add_custom_command(
      OUTPUT ${base}.ptx ${base}.fatbin
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${LOCKSTEP_NVCC_FLAGS} -ptx ${includes}
              ${base}.cu -o ${base}.ptx
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fmad=false -arch=${LOCKSTEP_CUDA_PTX} -code=${codes}
              -fatbin ${base}.ptx -o ${base}.fatbin
      DEPENDS ${base}.cu ${base}.spv ${adapters}
      VERBATIM)
    list(APPEND images ${base}.fatbin)
  endif()

  add_custom_command(
    OUTPUT ${base}.cpp
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DARGS=${args} -DBASE=${base}
            -DWITH_CUDA=${LOCKSTEP_HAS_CUDA} -P ${root}/cmake/embed_kernel.cmake
    DEPENDS ${images} ${root}/cmake/embed_kernel.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${base}.cpp)
  set_source_files_properties(${base}.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

  set_property(GLOBAL APPEND_STRING PROPERTY LOCKSTEP_DECLARATIONS_${group}
               "struct ${args};\nextern const runtime::Kernel<${args}> ${name};\n")
  set_property(TARGET ${target} APPEND PROPERTY LOCKSTEP_KERNELS ${base})
  if(LOCKSTEP_BUILD_TESTS)
    lockstep_write_kernel_wrapper(${base}.sim.cpp simulator/adapter.h
                                  ${name} ${source} ${args} "${defines}")
  endif()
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
        lockstep_add_kernel_variant(${target} ${group} ${name}_${bits} ${source} ${args}
                                    "${variant_defines}")
      endforeach()
    else()
      lockstep_add_kernel_variant(${target} ${group} ${name} ${source} ${args} "${defines}")
    endif()
  endforeach()

  get_property(declarations GLOBAL PROPERTY LOCKSTEP_DECLARATIONS_${group})
  file(GENERATE OUTPUT ${LOCKSTEP_KERNEL_DIR}/${group}_kernels.h CONTENT
       "#pragma once\n#include \"runtime/kernel_code.h\"\nnamespace lockstep::kernels {\n${declarations}}\n")
endfunction()
