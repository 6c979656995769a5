#include "simulator/global_memory.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "simulator/argument_pointers.h"
#include "simulator/lane.h"
#include "simulator/simulator.h"
#include "simulator/wave_access.h"

namespace lockstep::simulator {
namespace {

constexpr std::size_t kAlignment = 256;

struct Extent {
  u64 begin = 1;
  u64 end = 0;
};

std::mutex extents_mutex;
std::map<u64, u64> extents;
// Nearly every access is to one of a few arrays. Emptied whenever an extent changes.
thread_local std::array<Extent, 64> recent_extents;
thread_local u64 recent_version = 0;
std::atomic<u64> extents_version = 0;

void set_extent(u64 begin, std::optional<u64> bytes) {
  const std::lock_guard lock(extents_mutex);
  ++extents_version;
  if (bytes) {
    extents[begin] = begin + *bytes;
  } else {
    extents.erase(begin);
  }
}

// The allocation that `pointer` points into, or just past.
Extent extent_of(u64 pointer) {
  if (recent_version != extents_version) {
    recent_version = extents_version;
    recent_extents.fill({});
  }
  Extent& recent = recent_extents[(pointer * 0x9E3779B97F4A7C15) >> 58];
  if (recent.begin <= pointer && pointer <= recent.end) return recent;
  const std::lock_guard lock(extents_mutex);
  auto after = extents.upper_bound(pointer);
  if (after == extents.begin() || pointer > std::prev(after)->second) return {};
  return recent = {std::prev(after)->first, std::prev(after)->second};
}

}  // namespace

SimulatedMemory::SimulatedMemory(std::size_t bytes, runtime::Placement placement)
    : Memory(bytes),
      block_(std::aligned_alloc(kAlignment, runtime::round_up(bytes + 1, kAlignment))) {
  if (block_ == nullptr) throw std::bad_alloc();
  locate(reinterpret_cast<u64>(block_), placement == runtime::Placement::Host ? block_ : nullptr);
  SimulatedMemory::recycle(bytes);
}

SimulatedMemory::~SimulatedMemory() {
  set_extent(address(), std::nullopt);
  std::free(block_);
}

void SimulatedMemory::recycle(std::size_t bytes) {
  std::memset(block_, 0xCD, bytes);
  set_extent(address(), bytes);
}

u64 end_of_allocation(u64 address) { return extent_of(address).end; }

void check_range(u64 address, u64 bytes) {
  if (address + bytes > extent_of(address).end) {
    throw KernelFault(fmt::format("an access to {} bytes is out of bounds", bytes));
  }
}

void check_argument_pointers(std::string_view kernel, std::span<const u64> marked_args,
                             const void* args) {
  for (std::size_t word = 0; word < marked_args.size(); ++word) {
    u64 address = 0;
    std::memcpy(&address, static_cast<const u64*>(args) + word, sizeof(address));
    const bool must_be_readable = marked_args[word] == kRequiredPointerMark ||
                                  (marked_args[word] == kOptionalPointerMark && address != 0);
    if (must_be_readable && address >= extent_of(address).end) {
      throw KernelFault(fmt::format("{}: the pointer at byte {} of its arguments is {}", kernel,
                                    word * sizeof(u64), address == 0 ? "null" : "not readable"));
    }
  }
}

void touch_global(u64 base, u64 offset, u32 bytes, Touch touch, Site site) {
  const Extent extent = extent_of(base);
  const u64 address = base + offset;
  if (address + bytes > extent.end || address % bytes != 0) {
    throw KernelFault(fmt::format(
        "{}:{}: {}: {} bytes at offset {} of {}", site.file, site.line,
        address % bytes != 0 ? "misaligned" : "out of bounds", bytes, address - extent.begin,
        extent.end == 0 ? "no allocation" : std::to_string(extent.end - extent.begin)));
  }
  Traffic& totals = traffic();
  // Every lane reads the batch's control block, which a real GPU serves from its cache.
  if (base != running_lane.control_block || touch != Touch::Read) {
    if (touch != Touch::Write) totals.bytes_read += bytes;
    if (touch != Touch::Read) totals.bytes_written += bytes;
    if (totals.count_sectors || totals.count_conflicts) {
      log_lane_access(Space::Global, touch, bytes, address, site);
    }
  }
  if (touch == Touch::Atomic) give_way();
}

}  // namespace lockstep::simulator
