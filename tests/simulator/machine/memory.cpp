// The instructions that reach beyond a lane: to memory, or to the rest of its warp.
#include <algorithm>
#include <bit>
#include <cstring>

#include "simulator/global_memory.h"
#include "simulator/machine/warp.h"
#include "simulator/simulator.h"
#include "simulator/wave_access.h"

namespace lockstep::simulator::machine {
namespace {

template <class Visit>
void for_active_lanes(const Warp& warp, Visit visit) {
  for (LaneMask rest = warp.active; rest != 0; rest &= rest - 1) visit(std::countr_zero(rest));
}

using Cells = std::array<u8*, kWarpSize>;

u32 offset_of(const Warp& warp, const Operand& address, u32 lane) {
  return warp.registers[address.index][lane] + warp.registers[address.added][lane] +
         address.value[0];
}

template <class Byte>
Byte* cell_in(std::span<Byte> memory, u32 offset, u32 bytes) {
  if (u64{offset} + bytes > memory.size() || (offset & (bytes - 1)) != 0) {
    throw KernelFault("out of bounds or misaligned");
  }
  return memory.data() + offset;
}

// Finds, checks and counts the active lanes' cells.
Cells locate(const Instruction& in, const Operand& address, Touch touch, Warp& warp,
             const Workgroup& group) {
  Cells cells;
  std::array<u64, kWarpSize> addresses = {};
  std::size_t count = 0;
  if (in.op == Op::LDL || in.op == Op::STL) {
    for_active_lanes(warp, [&](u32 lane) {
      cells[lane] = cell_in(std::span(warp.stacks).subspan(lane * kStackBytes, kStackBytes),
                            offset_of(warp, address, lane), in.bytes);
    });
  } else if (in.op == Op::LDS || in.op == Op::STS || in.op == Op::ATOMS) {
    for_active_lanes(warp, [&](u32 lane) {
      const u32 offset = offset_of(warp, address, lane);
      cells[lane] = cell_in(group.shared, offset, in.bytes);
      addresses[count++] = offset;
    });
    count_wave_access(Space::Shared, touch, in.bytes, {addresses.data(), count});
  } else {
    for_active_lanes(warp, [&](u32 lane) {
      addresses[count] = warp.wide(address, lane) + i64{i32(address.value[0])};
      cells[lane] = reinterpret_cast<u8*>(addresses[count++]);
    });
    const auto [lowest, highest] = std::ranges::minmax(std::span(addresses.data(), count));
    check_range(lowest, in.bytes);
    check_range(highest, in.bytes);
    if (touch == Touch::Read && lowest >= group.control_begin && highest < group.control_end) {
      return cells;
    }
    if (touch != Touch::Write) traffic().bytes_read += count * in.bytes;
    if (touch != Touch::Read) traffic().bytes_written += count * in.bytes;
    count_wave_access(Space::Global, touch, in.bytes, {addresses.data(), count});
  }
  return cells;
}

void load_cells(const Instruction& in, Warp& warp, const Cells& cells) {
  for (u32 word = 0; 4 * word < in.bytes; ++word) {
    Lanes values = {};
    if (in.bytes >= 4) {
      for_active_lanes(warp, [&](u32 i) { std::memcpy(&values[i], cells[i] + 4 * word, 4); });
    } else {
      for_active_lanes(warp, [&](u32 i) { std::memcpy(&values[i], cells[i], in.bytes); });
    }
    warp.write(in.operands[0], values, word);
  }
}

void store_cells(const Instruction& in, const Warp& warp, const Cells& cells) {
  for (u32 word = 0; 4 * word < in.bytes; ++word) {
    const Lanes& values = warp.bits(in.operands[1], word);
    if (in.bytes >= 4) {
      for_active_lanes(warp, [&](u32 i) { std::memcpy(cells[i] + 4 * word, &values[i], 4); });
    } else {
      for_active_lanes(warp, [&](u32 i) { std::memcpy(cells[i], &values[i], in.bytes); });
    }
  }
}

void load_constant(const Instruction& in, Warp& warp, const Workgroup& group) {
  const Operand& address = in.operands[1];
  if (address.bank != 0 && address.bank != 2) refuse(in);
  const std::span<const u8> bank = address.bank == 0 ? group.arguments : group.jump_tables;
  Cells cells;
  for_active_lanes(warp, [&](u32 lane) {
    cells[lane] = const_cast<u8*>(cell_in(bank, offset_of(warp, address, lane), in.bytes));
  });
  load_cells(in, warp, cells);
}

u32 combine(const Instruction& in, u32 old, u32 value) {
  const u32 sign = in.has(Mod::S32) ? 1u << 31 : 0;
  if (in.has(Mod::MIN)) return std::min(old ^ sign, value ^ sign) ^ sign;
  if (in.has(Mod::MAX)) return std::max(old ^ sign, value ^ sign) ^ sign;
  if (in.has(Mod::AND)) return old & value;
  if (in.has(Mod::OR)) return old | value;
  if (in.has(Mod::XOR)) return old ^ value;
  if (in.has(Mod::EXCH)) return value;
  return old + (in.has(Mod::INC) ? 1 : value);
}

void run_atomic(const Instruction& in, Warp& warp, const Workgroup& group) {
  if (in.bytes != 4) refuse(in);
  const auto address = std::ranges::find(in.operands, Operand::Kind::Address, &Operand::kind);
  const Cells cells = locate(in, *address, Touch::Atomic, warp, group);
  const Lanes& values = warp.bits(in.operands.back());
  Lanes olds = {};
  for_active_lanes(warp, [&](u32 lane) {
    u32& cell = *reinterpret_cast<u32*>(cells[lane]);
    olds[lane] = cell;
    if (!in.has(Mod::CAS)) {
      cell = combine(in, cell, values[lane]);
    } else if (cell == warp.bits(address[1])[lane]) {
      cell = values[lane];
    }
  });
  if (in.op != Op::REDG) warp.write(address[-1], olds);
}

void shuffle(const Instruction& in, Warp& warp) {
  const auto& o = in.operands;
  const Lanes &values = warp.bits(o[2]), &by = warp.bits(o[3]);
  const Lanes from = for_lanes([&](u32 lane) {
    const u32 distance = by[lane] % kWarpSize;
    if (in.has(Mod::UP)) return lane - distance;
    return in.has(Mod::DOWN) ? lane + distance : in.has(Mod::BFLY) ? lane ^ distance : distance;
  });
  warp.write(o[1], for_lanes([&](u32 i) { return values[from[i] < kWarpSize ? from[i] : i]; }));
  warp.write_predicate(o[0].index, lanes_where([&](u32 i) { return from[i] < kWarpSize; }));
}

void vote(const Instruction& in, Warp& warp) {
  const auto& o = in.operands;
  const LaneMask ballot = warp.predicate(o.back()) & warp.active;
  if (o.size() == 3) warp.write(o[0], for_lanes([&](u32) { return ballot; }));
  const bool carried = in.has(Mod::ALL) ? ballot == warp.active : ballot != 0;
  warp.write_predicate(o[o.size() - 2].index, carried ? kAllLanes : 0);
}

// R2UR takes the first active lane's value, and REDUX combines all of theirs.
void make_uniform(const Instruction& in, Warp& warp) {
  const Lanes& values = warp.bits(in.operands.back());
  const u32 first = std::countr_zero(warp.active);
  u32 result = values[first];
  for_active_lanes(warp, [&](u32 lane) {
    if (in.op == Op::REDUX && lane != first) result = combine(in, result, values[lane]);
  });
  warp.write(in.operands[in.operands.size() - 2], for_lanes([&](u32) { return result; }));
}

u32 special_value(Special special, const Warp& warp, const Workgroup& group, u32 lane) {
  if (special == Special::Thread) return warp.index * kWarpSize + lane;
  if (special == Special::Group) return group.index;
  if (special == Special::LowerLanes) return (1u << lane) - 1;
  return special == Special::Lane ? lane : 0;
}

}  // namespace

void run_access(const Instruction& in, Warp& warp, const Workgroup& group) {
  const auto& o = in.operands;
  switch (in.op) {
    case Op::LDC:
      return load_constant(in, warp, group);
    case Op::LDG:
    case Op::LDL:
    case Op::LDS:
      return load_cells(in, warp, locate(in, o[1], Touch::Read, warp, group));
    case Op::STG:
    case Op::STL:
    case Op::STS:
      return store_cells(in, warp, locate(in, o[0], Touch::Write, warp, group));
    case Op::ATOMG:
    case Op::ATOMS:
    case Op::REDG:
      return run_atomic(in, warp, group);
    case Op::S2R:
    case Op::S2UR:
      return warp.write(
          o[0], for_lanes([&](u32 i) { return special_value(o[1].special, warp, group, i); }));
    case Op::R2UR:
      return make_uniform(in, warp);
    default:
      ++traffic().wave_operations;
      if (in.op == Op::SHFL) return shuffle(in, warp);
      return in.op == Op::REDUX ? make_uniform(in, warp) : vote(in, warp);
  }
}

}  // namespace lockstep::simulator::machine
