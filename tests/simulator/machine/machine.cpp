// Control flow. A warp's lanes may part at a branch, and each part then issues instructions of its
// own until a convergence barrier joins them again.
#include "simulator/machine/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "simulator/global_memory.h"
#include "simulator/machine/warp.h"
#include "simulator/wave_access.h"

namespace lockstep::simulator {
namespace machine {

void refuse(const Instruction& instruction) {
  throw UnknownInstruction(fmt::format("the instruction {} is not modelled", instruction.text));
}

namespace {

// Where sm_90 keeps these in constant bank 0.
constexpr std::size_t kStackTopAt = 0x28;
constexpr std::size_t kArgumentsAt = 0x210;
constexpr std::size_t kSharedBytes = 33 << 10;  // With the kilobyte that the system reserves.

// What a path waits for: one of the 16 convergence barriers, or one of these.
constexpr u32 kWarpSync = 16;
constexpr u32 kGroupSync = 17;
constexpr u32 kNothing = 18;

struct Path {
  u32 address;
  LaneMask lanes;
  u32 awaits = kNothing;
};

class WarpRunner {
 public:
  void start(u32 index) {
    warp_.index = index;
    warp_.predicates[kTruePredicate] = alive_ = kAllLanes;
    paths_ = {{0, kAllLanes}};
  }

  // Runs to the next workgroup barrier. Returns false if the warp has ended instead.
  bool run(const Listing& listing, const Workgroup& group, u64& issued) {
    release(kGroupSync);
    while (true) {
      std::erase_if(paths_, [](const Path& path) { return path.lanes == 0; });
      for (std::size_t i = 0; i < paths_.size(); ++i) {
        if (paths_[i].awaits < kGroupSync) release(paths_[i].awaits);
      }
      const auto ready = std::ranges::find(paths_, kNothing, &Path::awaits);
      if (ready == paths_.end()) break;
      Path path = *ready;
      paths_.erase(ready);
      follow(path, listing, group, issued);
      paths_.push_back(path);
    }
    if (waiting_for(kGroupSync) != alive_) throw KernelFault("divergence: a warp never converges");
    return alive_ != 0;
  }

 private:
  LaneMask waiting_for(u32 barrier) const {
    LaneMask lanes = 0;
    for (const Path& path : paths_) lanes |= path.awaits == barrier ? path.lanes : 0;
    return lanes;
  }

  // If all its lanes have arrived, frees the barrier's paths, and joins those at one address.
  void release(u32 barrier) {
    const LaneMask expected = barrier < kWarpSync ? members_[barrier] & alive_ : alive_;
    if ((expected & ~waiting_for(barrier)) != 0) return;
    for (Path& path : paths_) {
      if (path.awaits != barrier) continue;
      path.awaits = kNothing;
      for (Path& other : paths_) {
        if (other.awaits == barrier && other.address == path.address) {
          path.lanes |= std::exchange(other.lanes, 0);
        }
      }
    }
    std::erase_if(paths_, [](const Path& path) { return path.lanes == 0; });
  }

  void follow(Path& path, const Listing& listing, const Workgroup& group, u64& issued) {
    while (path.lanes != 0 && path.awaits == kNothing) {
      const Instruction& in = listing.instructions.at(path.address / kInstructionBytes);
      path.address += kInstructionBytes;
      ++issued;
      const LaneMask guard = warp_.predicates[in.guard];
      warp_.active = path.lanes & (in.guard_inverted ? ~guard : guard);
      if (warp_.active == 0) continue;
      if (in.uniform) warp_.active = kAllLanes;
      if (in.op < Op::ATOMG) {
        run_arithmetic(in, warp_);
      } else if (in.op < Op::BAR) {
        run_access(in, warp_, group);
      } else if (in.op < Op::CCTL) {
        control(in, path);
      } else if (in.op == Op::Unknown) {
        refuse(in);
      }
    }
  }

  // Sends `lanes` to `next`, as a path of their own unless they are all of this one's.
  void divert(Path& path, Path next) {
    if (next.lanes == path.lanes) {
      path = next;
    } else if (next.lanes != 0) {
      path.lanes &= ~next.lanes;
      paths_.push_back(next);
    }
  }

  void jump_by_register(Path& path, LaneMask lanes, const Operand& target, u32 base) {
    const Lanes& targets = warp_.bits(target);
    while (lanes != 0) {
      const u32 first = targets[std::countr_zero(lanes)];
      const LaneMask same = lanes & lanes_where([&](u32 i) { return targets[i] == first; });
      lanes &= ~same;
      divert(path, {base + first, same});
    }
  }

  void control(const Instruction& in, Path& path) {
    const auto& o = in.operands;
    LaneMask lanes = warp_.active;
    if (!o.empty() && o[0].kind == Operand::Kind::Predicate) lanes &= warp_.predicate(o[0]);
    switch (in.op) {
      case Op::BRA:
      case Op::CALL:
        if (in.has(Mod::DIV) && path.lanes == alive_) return;
        if (in.has(Mod::U) && lanes != path.lanes) return;  // Taken by all lanes or by none.
        return divert(path, {o.back().value[0], lanes});
      case Op::BRX:
      case Op::BRXU:
        return jump_by_register(path, lanes, o[0], path.address + o[1].value[0]);
      case Op::RET:
        return jump_by_register(path, lanes, o[0], o[1].value[0]);
      case Op::BSSY:
        members_[o[0].value[0]] = lanes;
        return;
      case Op::BREAK:
        members_[o.back().value[0]] &= ~lanes;
        return;
      case Op::BSYNC:
        return divert(path, {path.address, lanes, o[0].value[0]});
      case Op::WARPSYNC:
        return divert(path, {path.address, lanes, kWarpSync});
      case Op::BAR:
        return divert(path, {path.address, lanes, kGroupSync});
      default:
        alive_ &= ~lanes;
        path.lanes &= ~lanes;
    }
  }

  Warp warp_;
  LaneMask alive_ = 0;
  std::array<LaneMask, kWarpSync> members_ = {};
  std::vector<Path> paths_;
};

u64 run_groups(const runtime::LaunchCommand& launch) {
  const Listing& listing = listing_of(launch.kernel->name);
  std::vector<u8> arguments(kArgumentsAt + sizeof(launch.header) + launch.args.size());
  std::memcpy(&arguments[kStackTopAt], &kStackBytes, sizeof(kStackBytes));
  std::memcpy(&arguments[kArgumentsAt], &launch.header, sizeof(launch.header));
  std::memcpy(&arguments[kArgumentsAt + sizeof(launch.header)], launch.args.data(),
              launch.args.size());
  std::vector<u8> shared(kSharedBytes, 0xA5);
  Workgroup group{.arguments = arguments,
                  .jump_tables = listing.jump_tables,
                  .shared = shared,
                  .control_begin = launch.header.control.address,
                  .control_end = end_of_allocation(launch.header.control.address)};
  std::vector<WarpRunner> warps(kernels::kGroupSize / kWarpSize);
  u64 issued = 0;
  for (; group.index < launch.max_groups; ++group.index) {
    const GroupTally tally;
    for (u32 i = 0; i < warps.size(); ++i) warps[i].start(i);
    for (bool at_barrier = true; at_barrier; traffic().barriers += at_barrier ? 1 : 0) {
      at_barrier = false;
      for (WarpRunner& warp : warps) at_barrier |= warp.run(listing, group, issued);
    }
  }
  return issued;
}

}  // namespace
}  // namespace machine

void run_machine_code(const runtime::LaunchCommand& launch) {
  try {
    traffic().instructions[launch.kernel->name] += machine::run_groups(launch);
  } catch (const UnknownInstruction&) {
    throw;
  } catch (const KernelFault& fault) {
    throw KernelFault(fmt::format("{}: {}", launch.kernel->name, fault.what()));
  }
  count_dispatch();
}

}  // namespace lockstep::simulator
