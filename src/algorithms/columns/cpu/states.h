// Folds a block of rows into the tables of a plan's states.
#pragma once

#include "algorithms/columns/aggregation.h"
#include "algorithms/columns/cpu/reader.h"

namespace lockstep::columns {

// Tables that one thread owns.
class StateTables {
 public:
  // Zeroes `plan.bytes_for(capacity)` bytes.
  StateTables(const Plan& plan, std::byte* memory, std::size_t capacity);

  // Rows must come in ascending order within each slot. Without slots, all are in the first.
  void add(Rows rows, const u64* slots);
  void merge(const StateTables& other, std::size_t begin, std::size_t end);
  // Writes the results of these slots, where the tables start at `first_slot`.
  void finish(std::size_t first_slot, std::size_t begin, std::size_t end) const;

 private:
  struct Place {
    u32* table;
    u32* specials;
  };

  const Plan& plan_;
  Tables tables_;
  std::vector<Place> places_;
};

}  // namespace lockstep::columns
