// lockstep._native: the public C++ API on flat arrays. The Python modules check the arguments.
#include "module.h"

NB_MODULE(_native, module) {
  using namespace lockstep::python;
  // Devices stay open until the process ends.
  nb::set_leak_warnings(false);
  module.attr("version") = LOCKSTEP_VERSION;
  bind_calls(module);
  bind_devices(module);
  bind_arrays(module);
  bind_sorting(module);
  bind_tables(module);
  bind_columns(module);
  bind_arrow(module);
  bind_strings(module);
  bind_paths(module);
  bind_index_upkeep(module);
  bind_quality(module);
  bind_rollouts(module);
  bind_games(module);
}
