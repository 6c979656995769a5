find_package(nlohmann_json REQUIRED)
target_link_libraries(lockstep PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

lockstep_add_unit(lockstep rollout
  checks.cpp futures.cpp gpu/launches.cpp play.cpp search.cpp search_tree.cpp four_x/arrays.cpp
  four_x/map_words.cpp four_x/map_maker.cpp four_x/start.cpp four_x/tally.cpp)
lockstep_add_unit(lockstep readers COLD
  four_x/constants.cpp four_x/json.cpp four_x/map_reader.cpp four_x/replay.cpp
  four_x/rules_reader.cpp four_x/saved_state.cpp four_x/scenario.cpp four_x/starters.cpp)

lockstep_add_kernels(lockstep rollout
  KERNEL clone_states kernels/clone_states.kernel.h CloneStatesArgs
  KERNEL combat_resolve four_x/kernels/combat_resolve.kernel.h OverArrayArgs
  KERNEL fauna_encounter four_x/kernels/fauna_encounter.kernel.h OverArrayArgs)
lockstep_add_game(lockstep lockstep_four_x four_x/kernels/four_x.h PASSES 11
                  BUILT_IN apps/rollout/four_x/cpu/passes.h)

# The files that `lockstep rollout --init` writes. `tune` plays their duel.
set(starter_entries "")
foreach(file rollout/rules.json rollout/duel.json rollout/four_kingdoms.json rollout/fresh_maps.json
             connect_four/connect_four.h connect_four/play.py)
  set(file ${PROJECT_SOURCE_DIR}/examples/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  cmake_path(GET file FILENAME name)
  string(APPEND starter_entries "{\"${name}\", R\"starter(${text})starter\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${LOCKSTEP_KERNEL_DIR}/starter_files.inc CONTENT "@starter_entries@" @ONLY)

# glibc has iconv built in. Where there is a libiconv, as on macOS or in conda, its header is used.
find_library(LOCKSTEP_ICONV iconv)
if(LOCKSTEP_ICONV)
  target_link_libraries(lockstep PRIVATE ${LOCKSTEP_ICONV})
endif()
