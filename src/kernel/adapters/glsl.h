// The dialect as Vulkan GLSL.
#ifndef LOCKSTEP_KERNEL_ADAPTERS_GLSL_H
#define LOCKSTEP_KERNEL_ADAPTERS_GLSL_H

// clang-format off
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
// clang-format on

#define DIALECT_BEGIN
#define DIALECT_END
#define FUNCTION
#define INOUT(type) inout type
#define UNROLL [[unroll]]
#define SHARED_ARRAY(type, name, size) shared type name[size]

#define u32 uint
#define i32 int
#define u64 uint64_t
#define i64 int64_t
#define f32 float
#define u32x4 uvec4

#ifdef LOCKSTEP_PLAIN_LOADS
#define LOCKSTEP_READ_ONLY
#else
#define LOCKSTEP_READ_ONLY restrict readonly
#endif

// clang-format off
layout(local_size_x = 256) in;

// The host pins the wave size where it can, and the known-answer check counts a ballot.
layout(constant_id = 0) const u32 kPinnedWaveSize = 32;
layout(constant_id = 1) const bool kSoftwareDriver = false;
// clang-format on

// lavapipe 25.1 to 26.2 ignores the execution mask for a load whose address is wave-uniform, so it
// also loads in a branch that no lane takes and after a loop's last `break`. This makes every index
// look divergent there: the workgroup's z is always 0, which its compiler cannot know.
u64 load_index(u32 i) {
  return u64(kSoftwareDriver ? i | (gl_SubgroupInvocationID & gl_WorkGroupID.z) : i);
}

// A pointer is a struct around an address, because glslang cannot overload on buffer references.
// Offsets are 64-bit, since drivers may index a runtime array in 32.
// clang-format off
#define LOCKSTEP_POINTERS(Name, Value, Stored, bytes)                                            \
  struct Name##Ptr { u64 address; };                                                             \
  struct Const##Name##Ptr { u64 address; };                                                      \
  layout(buffer_reference, scalar, buffer_reference_align = bytes)                               \
      buffer Name##Cell { Stored value; };                                                       \
  layout(buffer_reference, scalar, buffer_reference_align = bytes)                               \
      LOCKSTEP_READ_ONLY buffer Const##Name##Cell { Stored value; };                             \
  Value load(Const##Name##Ptr p, u32 i) {                                                        \
    return Value(Const##Name##Cell(p.address + load_index(i) * bytes).value);                    \
  }                                                                                              \
  Value load(Name##Ptr p, u32 i) {                                                               \
    return Value(Name##Cell(p.address + load_index(i) * bytes).value);                           \
  }                                                                                              \
  void store(Name##Ptr p, u32 i, Value v) {                                                      \
    Name##Cell(p.address + u64(i) * bytes).value = Stored(v);                                    \
  }

LOCKSTEP_POINTERS(Byte, uint, uint8_t, 1)
LOCKSTEP_POINTERS(U32, uint, uint, 4)
LOCKSTEP_POINTERS(U64, uint64_t, uint64_t, 8)
LOCKSTEP_POINTERS(F32, float, float, 4)
LOCKSTEP_POINTERS(U32x4, uvec4, uvec4, 16)

// SPIRV-Cross translates an atomic only if its reference has a name.
#define LOCKSTEP_ATOMIC(name, builtin)               \
  u32 name(U32Ptr p, u32 i, u32 v) {                 \
    U32Cell cell = U32Cell(p.address + u64(i) * 4);  \
    return builtin(cell.value, v);                   \
  }

LOCKSTEP_ATOMIC(atomic_add, atomicAdd)
LOCKSTEP_ATOMIC(atomic_min, atomicMin)
LOCKSTEP_ATOMIC(atomic_max, atomicMax)
LOCKSTEP_ATOMIC(atomic_and, atomicAnd)
LOCKSTEP_ATOMIC(atomic_or, atomicOr)

struct OptionalPtr { u64 address; };

// The batch's control block. KERNEL_ENTRY defines it, after the push constants.
u64 readable_address();

// The load is unconditional, so that no driver is ever handed a null address.
#define LOCKSTEP_OPTIONAL_ACCESS(Name, Value)                                        \
  Value load_or(OptionalPtr p, u32 i, Value fallback) {                              \
    const bool present = p.address != 0ul;                                           \
    const u64 substitute = readable_address();                                       \
    const Value value =                                                              \
        load(Const##Name##Ptr(present ? p.address : substitute), present ? i : 0u);  \
    return present ? value : fallback;                                               \
  }                                                                                  \
  void store_if_present(OptionalPtr p, u32 i, Value v) {                             \
    if (p.address != 0ul) store(Name##Ptr(p.address), i, v);                         \
  }

LOCKSTEP_OPTIONAL_ACCESS(U32, uint)
LOCKSTEP_OPTIONAL_ACCESS(U64, uint64_t)
// clang-format on

u32 atomic_compare_swap(U32Ptr p, u32 i, u32 expected, u32 desired) {
  U32Cell cell = U32Cell(p.address + u64(i) * 4);
  return atomicCompSwap(cell.value, expected, desired);
}

u32 atomic_load(U32Ptr p, u32 i) {
  U32Cell cell = U32Cell(p.address + load_index(i) * 4);
  return atomicLoad(cell.value, gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}

void atomic_store(U32Ptr p, u32 i, u32 v) {
  U32Cell cell = U32Cell(p.address + u64(i) * 4);
  atomicStore(cell.value, v, gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}

#define shared_atomic_add atomicAdd
#define shared_atomic_min atomicMin
#define shared_atomic_max atomicMax
#define shared_atomic_or atomicOr
#define shared_atomic_compare_swap atomicCompSwap
#define shared_atomic_load(cell) \
  atomicLoad(cell, gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed)

u32 popcount(u32 value) { return u32(bitCount(value)); }
u32 lowest_bit(u32 value) { return u32(findLSB(value)); }
u32 highest_bit(u32 value) { return u32(findMSB(value)); }
i32 float_bits(f32 value) { return floatBitsToInt(value); }
f32 float_from_bits(i32 bits) { return intBitsToFloat(bits); }

f32 float_add(f32 a, f32 b) {
  precise f32 sum = a + b;
  return sum;
}

f32 float_subtract(f32 a, f32 b) {
  precise f32 difference = a - b;
  return difference;
}

f32 float_multiply(f32 a, f32 b) {
  precise f32 product = a * b;
  return product;
}

u32 wave_size() { return kPinnedWaveSize; }
u32 wave_lane() { return gl_SubgroupInvocationID; }
u32 wave_index() { return gl_SubgroupID; }
// Vulkan does not say which invocations form a subgroup, so lanes are numbered by wave.
u32 group_lane() { return gl_SubgroupID * kPinnedWaveSize + gl_SubgroupInvocationID; }
u32 unfolded_group_index() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }
bool grids_may_be_capped() { return false; }
bool driver_cuts_loops() { return kSoftwareDriver; }

void group_barrier() { barrier(); }
void device_barrier() {
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeDevice,
                 gl_StorageSemanticsBuffer | gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}
// Not `subgroupBarrier`, which also waits for global memory.
void wave_barrier() {
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared,
                 gl_SemanticsAcquireRelease);
}
u64 wave_ballot(bool vote) { return packUint2x32(subgroupBallot(vote).xy); }
u32 wave_shuffle(u32 value, u32 from_lane) { return subgroupShuffle(value, from_lane); }
u32 wave_inclusive_sum(u32 value) { return subgroupInclusiveAdd(value); }

// clang-format off
#define KERNEL_ENTRY(name, Args)                                                           \
  layout(push_constant, scalar) uniform Pushed { LaunchHeader header; Args args; } pushed; \
  u64 readable_address() { return pushed.header.control.address; }                         \
  void main() { run_kernel(pushed.header, pushed.args); }
// clang-format on

#endif
