# lockstep_add_game(<target> <name> <header> [PASSES <count>])
#
# Compiles a game's rules, written in the kernel dialect, for the CPU, Vulkan and CUDA. Declare the
# result as `extern const lockstep::GameCode <name>;` at global scope. See docs/games.md.
function(lockstep_add_game target name header)
  cmake_parse_arguments(PARSE_ARGV 3 game "" PASSES "")
  if(NOT DEFINED LOCKSTEP_KERNEL_DIR)
    include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernels.cmake)
  endif()
  cmake_path(ABSOLUTE_PATH header BASE_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
  set(base ${LOCKSTEP_KERNEL_DIR}/${name}/${name})
  # glslc includes only relative paths.
  file(MAKE_DIRECTORY ${LOCKSTEP_KERNEL_DIR}/${name})
  file(REAL_PATH ${LOCKSTEP_KERNEL_DIR}/${name} folder)
  file(RELATIVE_PATH header ${folder} ${header})
  set(rules "#include \"apps/rollout/kernels/match.h\"\n#include \"${header}\"\n")
  file(CONFIGURE OUTPUT ${base}.kernel.h
       CONTENT "${rules}#include \"apps/rollout/kernels/play.kernel.h\"\n")

  set(stages ${name}_steering)
  lockstep_add_kernel_variant(${name} ${name}_steering ${name}.kernel.h PlayArgs "")
  set(passes 0)
  while(passes LESS "${game_PASSES}")
    list(APPEND stages ${name}_pass_${passes})
    lockstep_add_kernel_variant(${name} ${name}_pass_${passes} ${name}.kernel.h PlayArgs
                                GAME_PASS=${passes})
    math(EXPR passes "${passes} + 1")
  endwhile()
  lockstep_compile_kernels(${target} ${name})

  list(JOIN stages ", " names)
  list(JOIN stages ", &" addresses)
  file(CONFIGURE OUTPUT ${base}.cpu.cpp CONTENT "#define TILE_GAMES 1u
#include \"kernel/adapters/host.h\"
${rules}#include \"apps/rollout/kernels/play_on_cpu.h\"
namespace lockstep::kernels {
extern const GameCode::Kernel ${names};
constexpr const GameCode::Kernel* kStages[] = {&${addresses}};
}
extern const lockstep::GameCode ${name} = lockstep::kernels::make_game_code(
    lockstep::kernels::kStages, std::make_integer_sequence<lockstep::u32, ${passes}>());
")
  target_sources(${target} PRIVATE ${base}.cpu.cpp)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../src)
  # A fused multiply-add, or the project's -ffast-math, would part the CPU's floats from a GPU's.
  set_source_files_properties(${base}.cpu.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "-ffp-contract=off;-fno-fast-math")
endfunction()
