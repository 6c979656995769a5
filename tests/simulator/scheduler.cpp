// Runs a dispatch: workgroups one after another in shuffled order, and within each, whichever
// ready lane chance picks, until it has to meet the others.
#include <fmt/format.h>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <span>
#include <string>

#include "simulator/global_memory.h"
#include "simulator/lane.h"
#include "simulator/simulator.h"
#include "simulator/wave_access.h"

namespace lockstep::simulator {
namespace {

namespace context = boost::context;
using kernels::kGroupSize;

// Not a multiple of the page size, so that the stacks do not all share a few cache sets.
constexpr std::size_t kStackBytes = 64 * 1024 + 320;

struct RegisteredKernel {
  KernelEntry entry;
  std::vector<u64> marked_args;
};

std::map<std::string, RegisteredKernel, std::less<>>& kernel_registry() {
  static std::map<std::string, RegisteredKernel, std::less<>> registry;
  return registry;
}

struct Lane {
  context::fiber fiber;
  context::fiber scheduler;
  bool waiting = false;
  Meeting meeting = Meeting::GroupBarrier;
  Site site;
  u32 value = 0;
  u32 from_lane = 0;
  u64 result = 0;
};

class Dispatch {
 public:
  Dispatch(KernelEntry entry, kernels::LaunchHeader header, const void* args, u32 wave_size,
           u64 seed)
      : wave_size_(wave_size), random_(seed), shuffles_groups_(seed != kGroupsInOrder) {
    running_lane.wave_size = wave_size;
    running_lane.control_block = header.control.address;
    running_lane.counts_shared_accesses = traffic().count_conflicts;
    static context::pooled_fixedsize_stack stacks(kStackBytes);
    for (Lane& lane : lanes_) {
      const auto body = [=, this, &lane](context::fiber&& scheduler) {
        lane.scheduler = std::move(scheduler);
        for (; !over_; suspend(lane)) {
          try {
            entry(header, args);
          } catch (const KernelFault&) {
            fault_ = std::current_exception();
          }
        }
        return std::move(lane.scheduler);
      };
      lane.fiber = context::fiber(std::allocator_arg, stacks, body);
    }
  }

  void run(u32 groups) {
    std::vector<u32> order(groups);
    std::iota(order.begin(), order.end(), 0);
    if (shuffles_groups_) std::shuffle(order.begin(), order.end(), random_);
    for (const u32 group : order) {
      const GroupTally tally;
      run_group(group);
    }
    count_dispatch();
    // Far cheaper than letting each fiber's destructor unwind it.
    over_ = true;
    for (Lane& lane : lanes_) lane.fiber = std::move(lane.fiber).resume();
  }

  u64 meet(Meeting meeting, u32 value, u32 from_lane, Site site) {
    Lane& lane = lanes_[running_lane.index];
    lane.waiting = true;
    lane.meeting = meeting;
    lane.site = site;
    lane.value = value;
    lane.from_lane = from_lane;
    const u32 wave = running_lane.wave;
    if (meeting == Meeting::GroupBarrier) {
      if (++at_group_barrier_ == kGroupSize) release_group();
    } else if (++at_wave_meeting_[wave] == wave_size_) {
      release_wave(wave);
    }
    suspend(lane);
    return lane.result;
  }

  void give_way() {
    ready_.push_back(running_lane.index);
    suspend(lanes_[running_lane.index]);
  }

 private:
  static void suspend(Lane& lane) { lane.scheduler = std::move(lane.scheduler).resume(); }

  void run_group(u32 group) {
    running_lane.group = group;
    running_lane.group_started = running_lane.last_group_barrier = ++running_lane.now;
    ready_.resize(kGroupSize);
    std::iota(ready_.begin(), ready_.end(), 0);
    while (!ready_.empty()) {
      std::swap(ready_[(u64{random_()} * ready_.size()) >> 31], ready_.back());
      running_lane.index = ready_.back();
      ready_.pop_back();
      running_lane.wave = running_lane.index / wave_size_;
      running_lane.last_wave_barrier = last_wave_barriers_[running_lane.wave];
      Lane& lane = lanes_[running_lane.index];
      lane.fiber = std::move(lane.fiber).resume();
      if (fault_) std::rethrow_exception(fault_);
    }
    for (const Lane& lane : lanes_) {
      if (lane.waiting) throw divergence(lane);
    }
    settle_all_accesses();
  }

  static KernelFault divergence(const Lane& lane) {
    return KernelFault(fmt::format(
        "{}:{}: divergence: some lanes never reach this {}", lane.site.file, lane.site.line,
        lane.meeting == Meeting::GroupBarrier ? "barrier" : "operation"));
  }

  void wake(std::span<Lane> lanes) {
    for (Lane& lane : lanes) {
      if (lane.site != lanes.front().site) throw divergence(lane);
      lane.waiting = false;
      ready_.push_back(static_cast<u32>(&lane - lanes_.data()));
    }
  }

  void settle_all_accesses() const {
    for (u32 wave = 0; wave < kGroupSize / wave_size_; ++wave) settle_accesses(wave);
  }

  void release_group() {
    at_group_barrier_ = 0;
    ++traffic().barriers;
    running_lane.last_group_barrier = ++running_lane.now;
    settle_all_accesses();
    wake(lanes_);
  }

  void release_wave(u32 wave) {
    at_wave_meeting_[wave] = 0;
    ++traffic().wave_operations;
    const std::span<Lane> lanes = std::span(lanes_).subspan(wave * wave_size_, wave_size_);
    u64 ballot = 0;
    u32 sum = 0;
    for (u32 i = 0; i < wave_size_; ++i) {
      ballot |= u64{lanes[i].value & 1} << i;
      lanes[i].result = sum += lanes[i].value;
    }
    for (Lane& lane : lanes) {
      if (lane.meeting == Meeting::Ballot) lane.result = ballot;
      if (lane.meeting != Meeting::Shuffle) continue;
      if (lane.from_lane >= wave_size_) {
        throw KernelFault(fmt::format("{}:{}: out of bounds: a shuffle from lane {}",
                                      lane.site.file, lane.site.line, lane.from_lane));
      }
      lane.result = lanes[lane.from_lane].value;
    }
    // Only a barrier orders memory; a ballot or a shuffle does not.
    if (lanes.front().meeting == Meeting::WaveBarrier) {
      last_wave_barriers_[wave] = ++running_lane.now;
    }
    settle_accesses(wave);
    wake(lanes);
  }

  u32 wave_size_;
  std::minstd_rand random_;
  bool shuffles_groups_;
  std::vector<u32> ready_;
  u32 at_group_barrier_ = 0;
  std::array<u32, kernels::kMaxWavesPerGroup> at_wave_meeting_ = {};
  std::array<u64, kernels::kMaxWavesPerGroup> last_wave_barriers_ = {};
  bool over_ = false;
  std::exception_ptr fault_;
  std::array<Lane, kGroupSize> lanes_;
};

Dispatch* running_dispatch = nullptr;

}  // namespace

bool register_kernel(const char* name, KernelEntry entry, const void* marked_args, u64 args_bytes) {
  std::vector<u64> words(args_bytes / sizeof(u64));
  std::memcpy(words.data(), marked_args, words.size() * sizeof(u64));
  return kernel_registry().emplace(name, RegisteredKernel{entry, std::move(words)}).second;
}

u64 meet(Meeting meeting, u32 value, u32 from_lane, Site site) {
  return running_dispatch->meet(meeting, value, from_lane, site);
}

void give_way() { running_dispatch->give_way(); }

void count_shared(u32 offset, u32 bytes, Touch touch, Site site) {
  log_lane_access(Space::Shared, touch, bytes, offset, site);
}

void report_shared_fault(const char* fault, const char* array, u32 index) {
  throw KernelFault(fmt::format("{} {}[{}], in lane {}", fault, array, index, running_lane.index));
}

void run_dispatch(std::string_view kernel, u32 groups, kernels::LaunchHeader header,
                  const void* args, u32 wave_size, u64 seed) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const auto known = kernel_registry().find(kernel);
  if (known == kernel_registry().end()) {
    throw KernelFault(fmt::format("the kernel {} is not linked into this test", kernel));
  }
  check_argument_pointers(kernel, known->second.marked_args, args);
  const auto dispatch =
      std::make_unique<Dispatch>(known->second.entry, header, args, wave_size, seed);
  running_dispatch = dispatch.get();
  try {
    dispatch->run(groups);
  } catch (const KernelFault& fault) {
    throw KernelFault(
        fmt::format("{}, workgroup {}: {}", kernel, running_lane.group, fault.what()));
  }
}

}  // namespace lockstep::simulator
