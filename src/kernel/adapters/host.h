// The dialect's global memory for a CPU path that runs dialect code itself, one item after another.
#pragma once

#include "kernel/adapters/cpp.h"

namespace lockstep::kernels {

template <class T>
FUNCTION Loaded<T> load(Ptr<T> p, u32 i) {
  return p.get()[i];
}

template <class T>
FUNCTION void store(Ptr<T> p, u32 i, Loaded<T> value) {
  p.get()[i] = static_cast<T>(value);
}

// Not atomic: each thread has exclusive access to its memory.
FUNCTION u32 atomic_add(U32Ptr p, u32 i, u32 v) { return (p.get()[i] += v) - v; }

}  // namespace lockstep::kernels
