// A warp's registers, and what an instruction may do with them.
#pragma once

#include <algorithm>
#include <span>

#include "simulator/machine/listing.h"

namespace lockstep::simulator::machine {

template <class Function>
Lanes for_lanes(Function function) {
  Lanes values;
  for (u32 lane = 0; lane < kWarpSize; ++lane) values[lane] = static_cast<u32>(function(lane));
  return values;
}

// A table, so that loops over lanes vectorize without a shift by lane.
inline const Lanes kLaneBits = for_lanes([](u32 lane) { return 1u << lane; });

template <class Test>
LaneMask lanes_where(Test test) {
  LaneMask mask = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) mask |= kLaneBits[lane] & -u32{test(lane)};
  return mask;
}

inline bool holds(LaneMask mask, u32 lane) { return (mask & kLaneBits[lane]) != 0; }

// What the warps of a workgroup share.
struct Workgroup {
  u32 index = 0;
  std::span<const u8> arguments;  // Constant bank 0.
  std::span<const u8> jump_tables;
  std::span<u8> shared;
  u64 control_begin = 0;
  u64 control_end = 0;
};

constexpr u32 kStackBytes = 256;

struct Warp {
  // Word `word` of the operand, without its modifiers.
  const Lanes& bits(const Operand& operand, u32 word = 0) const {
    if (operand.kind == Operand::Kind::Immediate) return operand.value;
    return registers[std::min(operand.index + word, kZeroRegister)];
  }

  u64 wide(const Operand& operand, u32 lane) const {
    if (operand.kind == Operand::Kind::Immediate) return i64{i32(operand.value[lane])};
    return u64{bits(operand, 1)[lane]} << 32 | bits(operand)[lane];
  }

  Lanes integer(const Operand& operand) const {
    const Lanes& raw = bits(operand);
    const u32 flip = operand.negated || operand.inverted ? ~0u : 0;
    return for_lanes([&](u32 lane) { return (raw[lane] ^ flip) + u32{operand.negated}; });
  }

  LaneMask predicate(const Operand& operand) const {
    return operand.inverted ? ~predicates[operand.index] : predicates[operand.index];
  }

  void write(const Operand& to, const Lanes& values, u32 word = 0) {
    if (to.index == kZeroRegister) return;
    Lanes& target = registers[to.index + word];
    if (active == kAllLanes || to.index >= kFirstUniformRegister) {
      target = values;
    } else {
      target = for_lanes(
          [&](u32 i) { return target[i] ^ ((target[i] ^ values[i]) & -u32{holds(active, i)}); });
    }
  }

  void write_predicate(u32 to, LaneMask values) {
    if (to == kTruePredicate) return;
    const LaneMask written = to >= kFirstUniformPredicate ? kAllLanes : active;
    predicates[to] = (predicates[to] & ~written) | (values & written);
  }

  u32 index = 0;
  LaneMask active = 0;  // The lanes that run the current instruction.
  std::array<LaneMask, kTruePredicate + 1> predicates = {};
  std::array<Lanes, kZeroRegister + 1> registers = {};
  std::array<u8, kWarpSize* kStackBytes> stacks = {};
};

void run_arithmetic(const Instruction& instruction, Warp& warp);
// Loads, stores, atomics, special registers, and the operations across lanes.
void run_access(const Instruction& instruction, Warp& warp, const Workgroup& group);
[[noreturn]] void refuse(const Instruction& instruction);

}  // namespace lockstep::simulator::machine
