#include <atomic>
#include <cstring>
#include <random>

#include "runtime/errors.h"
#include "simulator/global_memory.h"
#include "simulator/simulator.h"

namespace lockstep::simulator {
namespace {

using namespace runtime;

class BudgetedMemory final : public SimulatedMemory {
 public:
  BudgetedMemory(std::size_t bytes, std::atomic<u64>& in_use)
      : SimulatedMemory(bytes, Placement::Device), in_use_(in_use) {
    in_use_ += bytes;
  }
  ~BudgetedMemory() override { in_use_ -= size(); }

 private:
  std::atomic<u64>& in_use_;
};

void* checked(Region region) {
  check_range(region.address(), region.size);
  return reinterpret_cast<void*>(region.address());
}

class SimulatorBackend final : public Backend {
 public:
  explicit SimulatorBackend(Settings settings) : settings_(settings), seeds_(settings.seed) {}

  std::unique_ptr<Memory> allocate(std::size_t bytes, Placement placement) override {
    if (placement == Placement::Host) return std::make_unique<SimulatedMemory>(bytes, placement);
    if (in_use_ + bytes > settings_.memory_bytes) {
      throw_error(ErrorKind::OutOfMemory, "the simulator has no room for {} bytes", bytes);
    }
    return std::make_unique<BudgetedMemory>(bytes, in_use_);
  }

  std::unique_ptr<Memory> wrap(void* /*memory*/, std::size_t /*bytes*/) override {
    throw_error(ErrorKind::InvalidArgument, "the simulator cannot wrap memory");
  }

  void compile(const KernelCode& /*kernel*/) override {}

  bool execute(std::span<const Command> commands, std::span<double> /*seconds*/) override {
    // A copy beside launches ends as late as it may, and its target is spoilt until then.
    CopyCommand running;
    const auto finish_copy = [&] {
      const CopyCommand copy = std::exchange(running, {});
      if (copy.from.size != 0) std::memcpy(checked(copy.to), checked(copy.from), copy.from.size);
    };
    const Overloaded run{
        [&](const CopyCommand& copy) {
          running = copy;
          if (!copy.is_beside_launches) return finish_copy();
          std::memset(checked(copy.to), 0xA5, copy.to.size);
        },
        [](const ClearCommand& clear) { std::memset(checked(clear.region), 0, clear.region.size); },
        [&](const LaunchCommand& launch) { run_launch(launch); },
        [](const HostCommand&) { throw KernelFault("a GPU operation ran on the CPU"); },
        [](const TimestampCommand&) {}};
    for (const Command& command : commands) {
      if (!may_run_beside_copy(command)) finish_copy();
      std::visit(run, command);
    }
    finish_copy();
    return false;
  }

  u32 cap_for_idle_grids() const override { return settings_.cap_for_idle_grids; }

 private:
  void run_launch(const LaunchCommand& launch) {
    const u32 groups = groups_of(launch);
    if (settings_.run_launch != nullptr) return settings_.run_launch(launch);
    run_dispatch(launch.kernel->name, groups, launch.header, launch.args.data(),
                 settings_.wave_size, seeds_());
    traffic().groups += launch.max_groups - groups;
    traffic().idle_groups += launch.max_groups - groups;
  }

  // Vulkan runs the grid on the device and CUDA its bound. This runs the grid and one workgroup
  // more, which is quick and still shows that a surplus one does nothing.
  static u32 groups_of(const LaunchCommand& launch) {
    if (launch.indirect_grid.memory == nullptr) return launch.max_groups;
    const u32 groups = static_cast<u32*>(checked(launch.indirect_grid))[kernels::kGridGroupsWord];
    if (groups > launch.max_groups) {
      throw KernelFault(fmt::format("{} has {} workgroups, above its bound of {}",
                                    launch.kernel->name, groups, launch.max_groups));
    }
    return std::min(groups + 1, launch.max_groups);
  }

  Settings settings_;
  std::mt19937_64 seeds_;
  std::atomic<u64> in_use_ = 0;
};

}  // namespace

Candidate make_candidate(Settings settings) {
  return {{.name = "simulator:0",
           .description = "the kernel simulator",
           .problem = {},
           .wave_size = settings.wave_size,
           .memory_bytes = settings.memory_bytes},
          [settings] { return std::make_unique<SimulatorBackend>(settings); }};
}

}  // namespace lockstep::simulator
