// A growable hash set of lines. It is not thread-safe.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/cpu/host_pages.h"

namespace lockstep::dedup {

// The header of a stored line, whose bytes follow it. When counting, a 64-bit count precedes it.
struct StoredLine {
  std::uint32_t size;

  std::string_view text() const { return {reinterpret_cast<const char*>(this + 1), size}; }
  std::uint64_t& count() { return reinterpret_cast<std::uint64_t*>(this)[-1]; }
};

struct HashedLine {
  std::uint32_t hash;
  std::uint32_t index;  // Among the lines of its block.
  std::uint32_t start;
  std::uint32_t size;
};

// An append-only arena of lines, with stable addresses. A line is identified by its offset in
// 8-byte units, which fits 32 bits and is never zero.
class LineStore {
 public:
  explicit LineStore(bool counts) : prefix_bytes_(counts ? sizeof(std::uint64_t) : 0) {}

  std::uint32_t append(std::string_view line);

  StoredLine* at(std::uint32_t number) const {
    return reinterpret_cast<StoredLine*>(pages_[number >> kPageBits] +
                                         (number & (kPageUnits - 1)) * kUnitBytes + prefix_bytes_);
  }

 private:
  static constexpr std::size_t kUnitBytes = 8;
  static constexpr unsigned kPageBits = 13;
  static constexpr std::size_t kPageUnits = std::size_t{1} << kPageBits;

  void add_block(std::size_t min_units);

  std::size_t prefix_bytes_;
  std::vector<runtime::HostPages> blocks_;
  // A page table from offsets to addresses, since blocks differ in size. Page 0 is left unused.
  std::vector<std::byte*> pages_ = {nullptr};
  std::size_t next_unit_ = kPageUnits;
};

// Linear probing over slots that hold a line's hash and its number in the store.
class CpuLineTable {
 public:
  explicit CpuLineTable(bool counts) : counts_(counts), store_(counts) {}

  // Adds lines in order. Sets `stored[line.index]` to the stored copy of a new line, or to null for
  // a duplicate.
  void add(const char* text, std::span<const HashedLine> lines, std::span<StoredLine*> stored);

 private:
  struct Slot {
    std::uint32_t hash;
    std::uint32_t number;  // Zero when empty, so any hash can be stored.
  };

  // Uses the hash's top bits, so that a rehash accesses both tables sequentially.
  std::size_t home(std::uint32_t hash) const { return (hash * std::uint64_t{capacity_}) >> 32; }
  std::size_t after(std::size_t slot) const { return (slot + 1) & (capacity_ - 1); }

  void reserve(std::size_t size);
  // The first stored line with this hash, or null. It is only for prefetching: no bytes are
  // compared.
  const char* find_by_hash(std::uint32_t hash) const;
  StoredLine* add_one(std::string_view line, std::uint32_t hash);

  bool counts_;
  LineStore store_;
  runtime::HostPages memory_;
  Slot* slots_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
};

}  // namespace lockstep::dedup
