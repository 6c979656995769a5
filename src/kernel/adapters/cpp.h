// The dialect's types and pure functions as C++, for the host, CUDA and the simulator alike.
#pragma once

#include <cstdint>
#include <type_traits>

#define DIALECT_BEGIN namespace lockstep::kernels {
#define DIALECT_END }
#define INOUT(type) type&

// Internal linkage, because one kernel file is compiled in several variants.
#ifdef __CUDACC__
#define LOCKSTEP_ANYWHERE __host__ __device__
#define FUNCTION [[maybe_unused]] static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#else
#define LOCKSTEP_ANYWHERE
#define FUNCTION [[maybe_unused]] static inline
#define UNROLL
#endif

namespace lockstep {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using i32 = std::int32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
using f32 = float;

namespace kernels {

struct alignas(16) u32x4 {
  u32x4() = default;
  LOCKSTEP_ANYWHERE u32x4(u32 first, u32 second, u32 third, u32 fourth)
      : x(first), y(second), z(third), w(fourth) {}

  u32 x, y, z, w;
};

template <class T>
struct Ptr {
  Ptr() = default;
  LOCKSTEP_ANYWHERE explicit Ptr(u64 location) : address(location) {}

  template <class Writable, class = std::enable_if_t<std::is_same_v<const Writable, T>>>
  LOCKSTEP_ANYWHERE Ptr(Ptr<Writable> other) : address(other.address) {}

  // Valid only on the processor that owns the memory.
  LOCKSTEP_ANYWHERE T* get() const { return reinterpret_cast<T*>(address); }

  u64 address;
};

using BytePtr = Ptr<u8>;
using ConstBytePtr = Ptr<const u8>;
using U32Ptr = Ptr<u32>;
using ConstU32Ptr = Ptr<const u32>;
using U64Ptr = Ptr<u64>;
using ConstU64Ptr = Ptr<const u64>;
using F32Ptr = Ptr<f32>;
using ConstF32Ptr = Ptr<const f32>;
using U32x4Ptr = Ptr<u32x4>;
using ConstU32x4Ptr = Ptr<const u32x4>;

// The only kind of pointer argument that may be null. `load` and `store` do not accept it.
using OptionalPtr = Ptr<void>;

// The type that `load` returns and `store` takes. Bytes widen, as the dialect has no 8-bit
// arithmetic.
template <class T>
using Loaded = std::conditional_t<sizeof(T) == 1, u32, std::remove_const_t<T>>;

template <class T>
FUNCTION T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
FUNCTION T max(T a, T b) {
  return a < b ? b : a;
}

// Element `i` of an optional array of u32 or u64, or `fallback` if the pointer is null.
template <class T>
FUNCTION T load_or(OptionalPtr p, u32 i, T fallback) {
  return p.address != 0 ? load(Ptr<const T>(p.address), i) : fallback;
}

template <class T>
FUNCTION void store_if_present(OptionalPtr p, u32 i, T value) {
  if (p.address != 0) store(Ptr<T>(p.address), i, value);
}

// `lowest_bit` and `highest_bit` are undefined for zero.
#ifdef __CUDACC__
FUNCTION u32 popcount(u32 value) { return __popc(value); }
FUNCTION u32 lowest_bit(u32 value) { return __ffs(value) - 1; }
FUNCTION u32 highest_bit(u32 value) { return 31 - __clz(value); }
FUNCTION i32 float_bits(f32 value) { return __float_as_int(value); }
FUNCTION f32 float_from_bits(i32 bits) { return __int_as_float(bits); }
#else
FUNCTION u32 popcount(u32 value) { return u32(__builtin_popcount(value)); }
FUNCTION u32 lowest_bit(u32 value) { return u32(__builtin_ctz(value)); }
FUNCTION u32 highest_bit(u32 value) { return u32(31 - __builtin_clz(value)); }
FUNCTION i32 float_bits(f32 value) { return __builtin_bit_cast(i32, value); }
FUNCTION f32 float_from_bits(i32 bits) { return __builtin_bit_cast(f32, bits); }
#endif

// The build turns contraction off, so each of these rounds once.
FUNCTION f32 float_add(f32 a, f32 b) { return a + b; }
FUNCTION f32 float_subtract(f32 a, f32 b) { return a - b; }
FUNCTION f32 float_multiply(f32 a, f32 b) { return a * b; }

}  // namespace kernels
}  // namespace lockstep
