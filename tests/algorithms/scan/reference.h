#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "lockstep/scan.h"

namespace lockstep::reference {

// Element i combines the first i items, so there is one more than there are items.
template <class T>
std::vector<T> running_totals(const std::vector<T>& items, Combine combine) {
  using Limits = std::numeric_limits<T>;
  using Unsigned = std::make_unsigned_t<T>;
  T total = combine == Combine::Sum ? 0 : combine == Combine::Min ? Limits::max() : Limits::min();
  std::vector<T> totals = {total};
  for (const T item : items) {
    if (combine == Combine::Sum) total = static_cast<T>(Unsigned(total) + Unsigned(item));
    if (combine == Combine::Min) total = std::min(total, item);
    if (combine == Combine::Max) total = std::max(total, item);
    totals.push_back(total);
  }
  return totals;
}

template <class T>
std::vector<T> select(const std::vector<T>& items, const std::vector<std::uint8_t>& flags) {
  std::vector<T> selected;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (flags[i] != 0) selected.push_back(items[i]);
  }
  return selected;
}

}  // namespace lockstep::reference
