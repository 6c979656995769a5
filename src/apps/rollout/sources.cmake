find_package(nlohmann_json REQUIRED)
target_link_libraries(lockstep PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

lockstep_add_unit(lockstep rollout
  futures.cpp play.cpp search.cpp search_tree.cpp four_x/arrays.cpp four_x/tally.cpp)
lockstep_add_unit(lockstep readers COLD
  four_x/constants.cpp four_x/json.cpp four_x/map_maker.cpp four_x/map_reader.cpp four_x/replay.cpp
  four_x/rules_reader.cpp four_x/saved_state.cpp four_x/scenario.cpp)

lockstep_add_kernels(lockstep rollout
  KERNEL clone_states kernels/clone_states.kernel.h CloneStatesArgs
  KERNEL combat_resolve four_x/kernels/combat_resolve.kernel.h OverArrayArgs
  KERNEL fauna_encounter four_x/kernels/fauna_encounter.kernel.h OverArrayArgs)
lockstep_add_game(lockstep lockstep_four_x four_x/kernels/four_x.h PASSES 11)

# glibc has iconv built in. Where there is a libiconv, as on macOS or in conda, its header is used.
find_library(LOCKSTEP_ICONV iconv)
if(LOCKSTEP_ICONV)
  target_link_libraries(lockstep PRIVATE ${LOCKSTEP_ICONV})
endif()
