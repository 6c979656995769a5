#include "algorithms/dedup/cpu/line_table.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/errors.h"

namespace lockstep::dedup {
namespace {

constexpr std::size_t kMinSlots = 1024;
constexpr std::size_t kMaxBlockBytes = std::size_t{64} << 20;

// Prefetch distances, in lines: first for the slot, and then for the stored line that it points to.
constexpr std::size_t kSlotLookAhead = 24;
constexpr std::size_t kLineLookAhead = 12;

}  // namespace

void LineStore::add_block(std::size_t min_units) {
  const std::size_t doubling = std::min(pages_.size(), kMaxBlockBytes / kUnitBytes / kPageUnits);
  const std::size_t pages = std::max(doubling, (min_units + kPageUnits - 1) / kPageUnits);
  if ((pages_.size() + pages) * kPageUnits > std::size_t{1} << 32) {
    throw_error(ErrorKind::Capacity,
                "the distinct lines pass the limit of 32 GiB; split the input");
  }
  std::byte* block = blocks_.emplace_back(pages * kPageUnits * kUnitBytes).data();
  next_unit_ = pages_.size() * kPageUnits;
  for (std::size_t page = 0; page < pages; ++page) {
    pages_.push_back(block + page * kPageUnits * kUnitBytes);
  }
}

std::uint32_t LineStore::append(std::string_view line) {
  const std::size_t bytes = prefix_bytes_ + sizeof(StoredLine) + line.size();
  const std::size_t units = (bytes + kUnitBytes - 1) / kUnitBytes;
  if (next_unit_ + units > pages_.size() * kPageUnits) add_block(units);
  const auto number = static_cast<std::uint32_t>(next_unit_);
  next_unit_ += units;

  StoredLine* stored = at(number);
  stored->size = static_cast<std::uint32_t>(line.size());
  std::memcpy(stored + 1, line.data(), line.size());
  return number;
}

void CpuLineTable::reserve(std::size_t size) {
  if (size * 8 <= capacity_ * 5) return;
  const std::size_t capacity = std::max(kMinSlots, std::bit_ceil(size * 8 / 5 + 1));
  runtime::HostPages grown(capacity * sizeof(Slot));
  const std::span old_slots(std::exchange(slots_, grown.data<Slot>()),
                            std::exchange(capacity_, capacity));
  for (const Slot old : old_slots) {
    if (old.number == 0) continue;
    std::size_t slot = home(old.hash);
    while (slots_[slot].number != 0) slot = after(slot);
    slots_[slot] = old;
  }
  memory_ = std::move(grown);
}

const char* CpuLineTable::find_by_hash(std::uint32_t hash) const {
  std::size_t slot = home(hash);
  while (slots_[slot].number != 0 && slots_[slot].hash != hash) slot = after(slot);
  return slots_[slot].number != 0 ? reinterpret_cast<char*>(store_.at(slots_[slot].number))
                                  : nullptr;
}

StoredLine* CpuLineTable::add_one(std::string_view line, std::uint32_t hash) {
  std::size_t slot = home(hash);
  for (; slots_[slot].number != 0; slot = after(slot)) {
    if (slots_[slot].hash != hash) continue;
    StoredLine* candidate = store_.at(slots_[slot].number);
    if (candidate->text() != line) continue;
    if (counts_) ++candidate->count();
    return nullptr;
  }
  slots_[slot] = {hash, store_.append(line)};
  ++size_;
  StoredLine* stored = store_.at(slots_[slot].number);
  if (counts_) stored->count() = 1;
  return stored;
}

void CpuLineTable::add(const char* text, std::span<const HashedLine> lines,
                       std::span<StoredLine*> stored) {
  reserve(size_ + lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i + kSlotLookAhead < lines.size()) {
      __builtin_prefetch(&slots_[home(lines[i + kSlotLookAhead].hash)]);
    }
    if (i + kLineLookAhead < lines.size()) {
      const HashedLine& later = lines[i + kLineLookAhead];
      if (const char* candidate = find_by_hash(later.hash)) {
        __builtin_prefetch(candidate);
        __builtin_prefetch(candidate + later.size / 2);
        __builtin_prefetch(candidate + later.size + sizeof(StoredLine) - 1);
      }
    }
    const HashedLine& line = lines[i];
    stored[line.index] = add_one({text + line.start, line.size}, line.hash);
  }
}

}  // namespace lockstep::dedup
