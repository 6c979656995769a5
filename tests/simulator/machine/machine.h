// Runs a kernel's CUDA machine code for sm_90, as nvdisasm lists it, and counts the instructions
// that its warps issue. It models no time, and checks far less than the fibers do.
#pragma once

#include "simulator/simulator.h"

namespace lockstep::simulator {

// The listing has an instruction that is not modelled, as a new toolkit's may.
struct UnknownInstruction : KernelFault {
  using KernelFault::KernelFault;
};

// Whether this build has CUDA kernels, and nvdisasm is installed.
bool has_machine_code();

// For `Settings::run_launch`. Workgroups run one at a time, in the order of their indices.
void run_machine_code(const runtime::LaunchCommand& launch);

}  // namespace lockstep::simulator
