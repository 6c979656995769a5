// Folds a block of rows into the tables of a plan's states.
#pragma once

#include "algorithms/columns/aggregation.h"
#include "algorithms/columns/cpu/reader.h"

namespace lockstep::columns {

// 128-bit sums over a window of positions, in front of a state's long ones.
struct ShortSums {
  std::vector<u64> limbs;  // Two for each slot, or none if the state has no use for them.
  u32 lowest = 0;
  u32 span = 0;
};

// Tables that one thread owns.
class StateTables {
 public:
  // Zeroes `plan.bytes_for(capacity)` bytes.
  StateTables(const Plan& plan, std::byte* memory, std::size_t capacity);

  // Rows must come in ascending order within each slot. Without slots, all are in the first.
  void add(Rows rows, const u64* slots);
  // Must follow the last `add`.
  void flush();
  void merge(const StateTables& other, std::size_t begin, std::size_t end);
  // Writes the results of these slots, where the tables start at `first_slot`.
  void finish(std::size_t first_slot, std::size_t begin, std::size_t end) const;

 private:
  struct Place {
    u32* table;
    u32* specials;
    std::size_t slots_with_first_row = 0;  // The leading ones.
  };

  const Plan& plan_;
  Tables tables_;
  std::vector<Place> places_;
  std::vector<ShortSums> short_sums_;
};

}  // namespace lockstep::columns
