#pragma once

namespace lockstep {

/// Call this just before `fork`, while no other Lockstep call runs, if the child will use the CPU
/// device or anything that lives on it. It ends the worker threads; each process starts its own
/// when it next needs them. A child must not use or destroy a GPU that its parent opened.
void prepare_to_fork();

}  // namespace lockstep
