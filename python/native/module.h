#pragma once

#include "call.h"

namespace lockstep::python {

void bind_arrays(nb::module_& module);
void bind_arrow(nb::module_& module);
void bind_columns(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_games(nb::module_& module);
void bind_index_upkeep(nb::module_& module);
void bind_paths(nb::module_& module);
void bind_quality(nb::module_& module);
void bind_rollouts(nb::module_& module);
void bind_sorting(nb::module_& module);
void bind_strings(nb::module_& module);
void bind_tables(nb::module_& module);

}  // namespace lockstep::python
