# lockstep_add_game(<target> <name> <header> [PASSES <count>] [CHECKED])
#
# Compiles a game's rules, written in the kernel dialect, for the CPU, Vulkan and CUDA. Declare the
# result as `extern const lockstep::GameCode <name>;` at global scope. See docs/games.md.
# BUILT_IN <header> is for the 4X game: it adds vector code to the CPU's build, and leaves out the
# probe of its shape, which is computed from its layout.
function(lockstep_add_game target name header)
  cmake_parse_arguments(PARSE_ARGV 3 game CHECKED "PASSES;BUILT_IN" "")
  if(NOT DEFINED LOCKSTEP_KERNEL_DIR)
    include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernels.cmake)
  endif()
  cmake_path(ABSOLUTE_PATH header BASE_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
  set(base ${LOCKSTEP_KERNEL_DIR}/${name}/${name})
  # glslc includes only relative paths.
  file(MAKE_DIRECTORY ${LOCKSTEP_KERNEL_DIR}/${name})
  file(REAL_PATH ${LOCKSTEP_KERNEL_DIR}/${name} folder)
  file(RELATIVE_PATH header ${folder} ${header})
  math(EXPR passes "0${game_PASSES}")
  set(engine apps/rollout/kernels)
  set(rules "#define GAME_PASSES ${passes}\n#include \"${engine}/match.h\"\n#include \"${header}\"\n")
  set(mode "")
  if(game_CHECKED)
    set(mode "#define GAME_CHECKED\n")
  endif()
  foreach(kind query play fused)
    file(CONFIGURE OUTPUT ${base}.${kind}.h
         CONTENT "${mode}${rules}#include \"${engine}/${kind}.kernel.h\"\n")
  endforeach()

  lockstep_add_kernel_variant(${name} ${name}_query ${name}.query.h QueryArgs "")
  lockstep_add_kernel_variant(${name} ${name}_steering ${name}.play.h PlayArgs "")
  # Left to itself, ptxas spills to fit one more workgroup.
  set(registers RESIDENT_GROUPS=2)
  set(stages ${name}_steering)
  set(pass 0)
  while(pass LESS passes)
    list(APPEND stages ${name}_pass_${pass})
    lockstep_add_kernel_variant(${name} ${name}_pass_${pass} ${name}.play.h PlayArgs
                                "GAME_PASS=${pass};${registers}")
    math(EXPR pass "${pass} + 1")
  endwhile()
  set(fused nullptr)
  if(NOT game_CHECKED)
    set(fused &kernels::${name}_fused)
    lockstep_add_kernel_variant(${name} ${name}_fused ${name}.fused.h PlayArgs
                                "GAME_FUSED;${registers}")
  endif()
  lockstep_compile_kernels(${target} ${name})

  if(game_BUILT_IN)
    string(APPEND rules "#include \"${game_BUILT_IN}\"\n")
  endif()
  set(on_cpu "#include \"${engine}/cpu_adapter.h\"\n${rules}#include \"${engine}/play_on_cpu.h\"\n")
  set(sources ${base}.cpu.cpp)
  set(probe nullptr)
  if(NOT game_CHECKED AND NOT game_BUILT_IN)
    set(probe &kernels::${name}_probe)
    list(APPEND sources ${base}.probe.cpp)
    file(CONFIGURE OUTPUT ${base}.probe.cpp CONTENT "#define GAME_CHECKED
${on_cpu}namespace lockstep::kernels {
extern const CpuGameCode ${name}_probe = kCpuGameCode;
}
")
  endif()
  list(JOIN stages ", " names)
  list(JOIN stages ", &" addresses)
  file(CONFIGURE OUTPUT ${base}.cpu.cpp CONTENT "${mode}${on_cpu}namespace lockstep::kernels {
extern const CpuGameCode ${name}_probe;
extern const runtime::Kernel<QueryArgs> ${name}_query;
extern const GameCode::PlayKernel ${name}_fused, ${names};
constexpr const GameCode::PlayKernel* kStages[] = {&${addresses}};
}
namespace lockstep {
constexpr GameCode kGameCode =
    kernels::make_game_code(${probe}, &kernels::${name}_query, ${fused}, kernels::kStages);
}
extern const lockstep::GameCode ${name} = lockstep::kGameCode;
")
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../src)
  # A fused multiply-add, or the project's -ffast-math, would part the CPU's floats from a GPU's.
  set_source_files_properties(${sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "-ffp-contract=off;-fno-fast-math")
endfunction()
