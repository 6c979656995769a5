// The rows of a join's right side when its keys repeat, grouped by key. One word, a "place", tells
// how many rows a key has and where they are, so that counting matches takes no further access.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernel/dialect.h"

namespace lockstep::hashing {

// A place is `(count - 1) << index_bits | first`, where `first` is an index into `rows()`, or the
// row itself if the count is 1. A count too large for its field saturates, and is stored apart.
// It is a view, cheap to copy into a loop's registers.
class RowLists {
 public:
  // So many rows may be read from a list, however short it is.
  static constexpr u32 kReadAhead = 4;

  static std::size_t words_for(std::size_t rows) { return 2 * rows + kReadAhead; }

  RowLists(u32* memory, std::size_t rows)
      : rows_(memory),
        long_counts_(memory + rows + kReadAhead),
        index_bits_(static_cast<int>(std::bit_width(rows))),
        index_mask_((u32{1} << index_bits_) - 1),
        saturated_(~u32{0} >> index_bits_) {}

  u32* rows() const { return rows_; }

  // Returns the list's place. Threads may add different lists at once.
  u32 add(u32 first, u32 count) const {
    if (count - 1 >= saturated_) long_counts_[first] = count;
    return std::min(count - 1, saturated_) << index_bits_ | (count == 1 ? rows_[first] : first);
  }

  u32 count_at(u32 place) const {
    const u32 more = place >> index_bits_;
    if (more == saturated_) [[unlikely]] {
      return long_counts_[place & index_mask_];
    }
    return more + 1;
  }

  // A single row is its own place, so the result may be `place` itself. It does not branch.
  const u32* rows_at(const u32* place) const {
    const auto single = reinterpret_cast<std::uintptr_t>(place);
    const auto list = reinterpret_cast<std::uintptr_t>(rows_ + (*place & index_mask_));
    const std::uintptr_t is_list = std::uintptr_t{0} - (*place > index_mask_);
    return reinterpret_cast<const u32*>(single ^ ((single ^ list) & is_list));
  }

 private:
  u32* rows_;
  u32* long_counts_;
  int index_bits_;
  u32 index_mask_;
  u32 saturated_;
};

}  // namespace lockstep::hashing
