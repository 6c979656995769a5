// Half of nvcc's time on a small kernel goes to CUDA's maths library, which Lockstep's own kernels
// never call. The build leaves it out, and declares here what the rest of CUDA's headers name.
#pragma once

template <class T>
__attribute__((device)) T min(T a, T b);
template <class T>
__attribute__((device)) T max(T a, T b);
extern "C" __attribute__((device)) void* memcpy(void* to, const void* from, __SIZE_TYPE__ bytes);
