// What a back end must do: allocate, and run a list of plain commands. It knows no algorithm.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "kernel/launch_header.h"
#include "lockstep/buffer.h"
#include "lockstep/device.h"
#include "lockstep/interop.h"
#include "runtime/kernel_code.h"

namespace lockstep::runtime {

// Kernels may read whole 16-byte pieces, so allocations are aligned to that and padded to it.
inline constexpr std::size_t kMemoryGranule = 16;

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

enum class Placement {
  Device,
  Host,      // Mapped for the host, and reachable by kernels across the bus.
  Recycled,  // Only on the CPU: for a result, which reuses the pages of freed ones.
};

class Memory {
 public:
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  u64 address() const { return address_; }
  std::byte* host() const { return host_; }  // Null unless mapped.
  std::size_t size() const { return size_; }
  u64 serial_number() const { return serial_number_; }  // Above zero, and never used again.

  // Tells a checking back end that the old contents are dead and that only `bytes` are in use.
  virtual void recycle(std::size_t /*bytes*/) {}

 protected:
  explicit Memory(std::size_t size);

  void locate(u64 address, void* host) {
    address_ = address;
    host_ = static_cast<std::byte*>(host);
  }

 private:
  u64 address_ = 0;
  std::byte* host_ = nullptr;
  std::size_t size_;
  u64 serial_number_;
};

// Part of an allocation. It converts to any kernel pointer, and an empty one to null.
struct Region {
  Memory* memory = nullptr;
  std::size_t offset = 0;
  std::size_t size = 0;

  static Region whole(Memory& memory) { return {&memory, 0, memory.size()}; }

  u64 address() const { return memory != nullptr ? memory->address() + offset : 0; }
  Region slice(std::size_t start, std::size_t bytes) const {
    return {memory, offset + start, bytes};
  }

  template <class T>
  T* host() const {
    return reinterpret_cast<T*>(memory->host() + offset);
  }

  template <class T>
  operator kernels::Ptr<T>() const {
    return kernels::Ptr<T>(address());
  }
};

struct CopyCommand {
  Region from;
  Region to;
  // It may then overlap the launches that directly follow it. They must not use its regions.
  bool is_beside_launches = false;
};

// Zeroes a whole number of 32-bit words.
struct ClearCommand {
  Region region;
};

struct LaunchCommand {
  const KernelCode* kernel;
  u32 max_groups;
  u32 group_weight = 1;  // See `Grid::weight`.
  Region indirect_grid;  // Empty when exactly `max_groups` run.
  kernels::LaunchHeader header;
  std::size_t args_size;
  std::array<std::byte, kMaxArgsBytes> args;
};

// Only the CPU back end takes these, and it takes no launches.
struct HostCommand {
  std::function<void()> run;
};

struct TimestampCommand {};

using Command =
    std::variant<CopyCommand, ClearCommand, LaunchCommand, HostCommand, TimestampCommand>;

// Where the caller wants commands put, to run with its own.
struct CallersQueue {
  enum class Kind { VulkanCommandBuffer, CudaStream };

  Kind kind;
  void* handle;
};

// Whether a copy beside the launches may still be running when `command` starts.
inline bool may_run_beside_copy(const Command& command) {
  return std::holds_alternative<LaunchCommand>(command) ||
         std::holds_alternative<TimestampCommand>(command);
}

// How many copies `Backend::start_copy` may have running.
inline constexpr std::size_t kCopySlots = 2;

class Backend {
 public:
  virtual ~Backend() = default;

  // `bytes` is a positive multiple of the granule. Any thread may call it. The memory must be
  // released before the back end is.
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes, Placement placement) = 0;

  // Stands for memory that the caller owns.
  virtual std::unique_ptr<Memory> wrap(void* memory, std::size_t bytes) = 0;

  // Builds the kernel on first use. Calls to this and to `execute` never overlap on a GPU.
  virtual void compile(const KernelCode& kernel) = 0;

  // Runs the commands with one wait; each sees all that earlier ones wrote. `seconds` has an
  // element for each timestamp, which gets its time from some origin. Returns false if the device
  // kept no time.
  virtual bool execute(std::span<const Command> commands, std::span<double> seconds) = 0;

  // A copy that the host need not wait for at once. Its slot is free again after `finish_copy`. If
  // `start_copy` throws, the copy is not running. Calls to these and to `execute` never overlap.
  virtual void start_copy(std::size_t slot, const CopyCommand& copy);
  virtual void finish_copy(std::size_t /*slot*/) {}

  // How many submits `execute` makes for these commands.
  virtual std::size_t submits_for(std::span<const Command> /*commands*/) const { return 1; }

  // Whether a kernel's `device_barrier` orders its atomics for other workgroups.
  virtual bool has_device_barrier() const { return true; }

  // A back end that launches a grid's whole bound pays for the idle workgroups. It gives the number
  // that fills the device, for kernels whose workgroups can each take several tasks.
  virtual u32 cap_for_idle_grids() const { return ~u32{0}; }

  // How many threads a host command may use.
  virtual unsigned host_threads() const { return 1; }

  // For interoperation. These refuse unless the back end overrides them.
  virtual std::unique_ptr<Memory> wrap_vulkan(VulkanBuffer buffer, std::size_t bytes);
  // Like `execute`, but it neither submits nor waits, and it takes no timestamps.
  virtual void record(CallersQueue queue, std::span<const Command> commands);
  // Any thread may call it.
  virtual std::unique_ptr<detail::CudaEvent> record_cuda_event(std::optional<void*> stream);
};

// A device that a driver reports. `open` is empty when `info.problem` says why it cannot be used.
struct Candidate {
  DeviceInfo info;
  std::function<std::unique_ptr<Backend>()> open;
  // Whether the environment keeps `auto` off this device. It may load a driver, so it is lazy.
  std::function<bool()> is_hidden = [] { return false; };
};

// Lists a driver's devices, best first. It throws if there is none.
struct Driver {
  std::string name;
  std::function<std::vector<Candidate>()> list;
};

template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace lockstep::runtime
