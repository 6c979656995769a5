// A kernel's machine code, parsed from nvdisasm's listing. NVIDIA documents only the instructions'
// names, so what shows that they are modelled rightly is that the kernels' results are right.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernel/dialect.h"

namespace lockstep::simulator::machine {

constexpr u32 kWarpSize = 32;
constexpr u32 kInstructionBytes = 16;
using Lanes = std::array<u32, kWarpSize>;
using LaneMask = u32;
constexpr LaneMask kAllLanes = ~LaneMask{0};

// Uniform registers and predicates follow the ordinary ones, and hold one value in every lane.
constexpr u32 kFirstUniformRegister = 256;
constexpr u32 kZeroRegister = kFirstUniformRegister + 64;
constexpr u32 kFirstUniformPredicate = 8;
constexpr u32 kTruePredicate = 16;

// clang-format off
#define LOCKSTEP_OPCODES(F)                                                                        \
  F(BMSK) F(BREV) F(CS2R) F(F2I) F(FADD) F(FLO) F(FMNMX) F(FMUL) F(FSEL) F(FSETP) F(HFMA2)         \
  F(I2F) F(I2FP) F(IABS) F(IADD3) F(IMAD) F(ISETP) F(LEA) F(LOP3) F(MOV) F(MUFU) F(P2R) F(PLOP3)   \
  F(POPC) F(PRMT) F(R2P) F(SEL) F(SGXT) F(SHF) F(VIADD) F(VIADDMNMX) F(VIMNMX) F(VIMNMX3)          \
  F(ATOMG) F(ATOMS) F(LDC) F(LDG) F(LDL) F(LDS) F(R2UR) F(REDG) F(REDUX) F(S2R) F(S2UR) F(SHFL)    \
  F(STG) F(STL) F(STS) F(VOTE) F(VOTEU)                                                            \
  F(BAR) F(BRA) F(BREAK) F(BRX) F(BRXU) F(BSSY) F(BSYNC) F(CALL) F(EXIT) F(RET) F(WARPSYNC)        \
  F(CCTL) F(CGAERRBAR) F(ENDCOLLECTIVE) F(ERRBAR) F(MEMBAR) F(NOP) F(YIELD)
#define LOCKSTEP_MODIFIERS(F)                                                                      \
  F(ALL) F(AND) F(BFLY) F(CAS) F(DIV) F(DOWN) F(EQ) F(EQU) F(EX) F(EXCH) F(GE) F(GEU) F(GT) F(GTU) \
  F(HI) F(INC) F(L) F(LE) F(LEU) F(LT) F(LTU) F(MAX) F(MIN) F(NE) F(NEU) F(OR) F(PAND) F(RCP)      \
  F(RELU) F(RP) F(S32) F(S64) F(SH) F(SX32) F(U) F(U32) F(U64) F(UP) F(W) F(WIDE) F(X) F(XOR)
// clang-format on

#define LOCKSTEP_ENUMERATOR(name) name,
// In four runs: arithmetic; memory and warp operations; control; and those with no effect here.
enum class Op { LOCKSTEP_OPCODES(LOCKSTEP_ENUMERATOR) Unknown };
enum class Mod { LOCKSTEP_MODIFIERS(LOCKSTEP_ENUMERATOR) };
#undef LOCKSTEP_ENUMERATOR

enum class Special { None, Thread, Group, Lane, LowerLanes };

struct Operand {
  enum class Kind { Register, Predicate, Immediate, Address };

  Kind kind = Kind::Immediate;
  u32 index = kZeroRegister;  // Of a register, a predicate, or an address's base register.
  u32 added = kZeroRegister;  // An address's second register.
  u32 bank = 0;               // Of a constant's address.
  u32 byte = 0;               // Of a register, where only one is used.
  Special special = Special::None;
  bool negated = false;
  bool inverted = false;
  bool absolute = false;
  Lanes value = {};  // An immediate, a label's address or an address's offset, in every lane.
};

struct Instruction {
  bool has(Mod modifier) const { return (modifiers >> static_cast<u32>(modifier) & 1) != 0; }

  Op op = Op::Unknown;
  bool uniform = false;
  u64 modifiers = 0;
  u32 bytes = 4;  // Of a memory access.
  u32 guard = kTruePredicate;
  bool guard_inverted = false;
  std::vector<Operand> operands;
  std::string text;
};

struct Listing {
  std::vector<Instruction> instructions;
  std::vector<u8> jump_tables;  // Constant bank 2.
};

// Disassembles the kernel on first use.
const Listing& listing_of(const std::string& kernel);

}  // namespace lockstep::simulator::machine
