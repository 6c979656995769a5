// The few codes of a sample, and their ranks through a perfect hash. Keys that have no others are
// grouped in one pass over them.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "algorithms/columns/codes.h"

namespace lockstep::columns {

class KnownCodes {
 public:
  // Null unless the column is long, and its sample suggests that it has no other codes.
  static std::shared_ptr<const KnownCodes> of_sample(const Codes& codes);

  std::size_t size() const { return ascending_.size(); }
  // An unknown code gets some other's rank, and is remembered as a miss.
  void replace_by_ranks(std::span<u64> codes) const;
  bool has_missed() const { return has_missed_.load(std::memory_order_relaxed); }

 private:
  bool find_perfect_hash();

  std::vector<u64> ascending_;
  std::vector<std::uint16_t> ranks_;
  u64 multiplier_ = 0;
  int shift_ = 0;
  mutable std::atomic<bool> has_missed_ = false;
};

}  // namespace lockstep::columns
