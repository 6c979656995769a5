// Include it before Highway, in a file that keeps vectors in arrays or tables. Those need a
// vector's size at compile time, which SVE and RISC-V do not give, so Arm uses NEON there.
#pragma once

#ifndef __x86_64__
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif
