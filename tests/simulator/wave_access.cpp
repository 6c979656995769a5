#include "simulator/wave_access.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "simulator/simulator.h"

namespace lockstep::simulator {
namespace {

constexpr u64 kSectorBytes = 32;
constexpr u32 kBanks = 32;
constexpr u32 kBankBytes = 4;
constexpr u32 kMaxWaveSize = 64;
// A workgroup may read a few words in every lane just to learn that it has nothing to do.
constexpr u64 kIdleBytes = kernels::kGroupSize * 4 * sizeof(u32);

using LaneValues = std::array<u64, kMaxWaveSize>;

// The distinct values of `address / unit`, kept in `room`.
std::span<const u64> distinct_units(std::span<const u64> addresses, u64 unit, LaneValues& room) {
  const int shift = __builtin_ctzll(unit);
  u64* end = room.data();
  std::array<u64, 4> maybe_seen = {};  // A filter that spares most searches.
  for (const u64 address : addresses) {
    const u64 value = address >> shift;
    u64& word = maybe_seen[value / 64 % maybe_seen.size()];
    const u64 bit = u64{1} << value % 64;
    if ((word & bit) == 0 || std::find(room.data(), end, value) == end) *end++ = value;
    word |= bit;
  }
  return {room.data(), end};
}

// A bank serves one word a pass, to any number of lanes.
u32 extra_passes(std::span<const u64> cells, u32 cell_words) {
  const u32 slots = kBanks / cell_words;
  std::array<u32, kBanks> cells_in_slot = {};
  u32 passes = 0;
  for (const u64 cell : cells) passes = std::max(passes, ++cells_in_slot[cell & (slots - 1)]);
  return passes - kernels::divide_up(static_cast<u32>(cells.size()), slots);
}

struct SiteLog {
  Site site;
  Space space;
  Touch touch;
  u32 bytes;
  std::array<u32, kMaxWaveSize> passes = {};
  std::vector<std::vector<u64>> accesses = {};
};

std::array<std::vector<SiteLog>, kernels::kMaxWavesPerGroup> wave_logs;
std::unordered_map<u64, u64> atomics_by_address;  // In the running dispatch.

}  // namespace

Traffic& traffic() {
  static Traffic totals;
  return totals;
}

void count_wave_access(Space space, Touch touch, u32 bytes, std::span<const u64> addresses) {
  Traffic& totals = traffic();
  LaneValues room;
  if (space == Space::Global && totals.count_sectors) {
    const std::span<const u64> sectors = distinct_units(addresses, kSectorBytes, room);
    totals.sectors += sectors.size();
    totals.random_accesses += std::ranges::count_if(sectors, [&](u64 sector) {
      return std::ranges::find(sectors, sector - 1) == sectors.end();
    });
  }
  if (!totals.count_conflicts || (space == Space::Global && touch != Touch::Atomic)) return;

  const u32 cell_bytes = std::max(bytes, kBankBytes);
  const std::span<const u64> cells = distinct_units(addresses, cell_bytes, room);
  if (space == Space::Shared) {
    ++totals.shared_accesses;
    totals.bank_conflicts += extra_passes(cells, cell_bytes / kBankBytes);
  } else {
    for (const u64 address : addresses) ++atomics_by_address[address];
  }
  if (touch == Touch::Atomic) {
    Atomics& atomics = space == Space::Shared ? totals.shared_atomics : totals.global_atomics;
    atomics.count += addresses.size();
    atomics.collisions += addresses.size() - cells.size();
  }
}

void log_lane_access(Space space, Touch touch, u32 bytes, u64 address, Site site) {
  std::vector<SiteLog>& logs = wave_logs[running_lane.wave];
  auto log = std::ranges::find_if(logs, [&](const SiteLog& known) {
    return known.site == site && known.space == space && known.touch == touch &&
           known.bytes == bytes;
  });
  if (log == logs.end()) log = logs.insert(log, {site, space, touch, bytes});
  const u32 pass = log->passes[running_lane.index % running_lane.wave_size]++;
  if (pass == log->accesses.size()) log->accesses.emplace_back().reserve(running_lane.wave_size);
  log->accesses[pass].push_back(address);
}

void settle_accesses(u32 wave) {
  for (const SiteLog& log : wave_logs[wave]) {
    for (const std::vector<u64>& addresses : log.accesses) {
      count_wave_access(log.space, log.touch, log.bytes, addresses);
    }
  }
  wave_logs[wave].clear();
}

GroupTally::GroupTally()
    : read_before_(traffic().bytes_read), written_before_(traffic().bytes_written) {}

GroupTally::~GroupTally() {
  Traffic& totals = traffic();
  const u64 read = totals.bytes_read - read_before_;
  const u64 written = totals.bytes_written - written_before_;
  totals.busiest_group_bytes = std::max(totals.busiest_group_bytes, read + written);
  ++totals.groups;
  if (written == 0 && read < kIdleBytes) ++totals.idle_groups;
}

void count_dispatch() {
  u64 most = 0;
  for (const auto& [address, atomics] : atomics_by_address) most = std::max(most, atomics);
  atomics_by_address = {};
  traffic().atomics_on_hottest_address += most;
  ++traffic().dispatches;
}

}  // namespace lockstep::simulator
