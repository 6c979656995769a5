// Keeps an index current. Changes go to its journal as they come. Whatever the events cannot tell,
// and a journal that has grown long, is left to a rescan: a refresh on a second thread.
#pragma once

#include <chrono>
#include <cstddef>
#include <stop_token>
#include <string>

#include "kernel/dialect.h"
#include "lockstep/index.h"

namespace lockstep::indexing {

// Tests change these.
struct WatchLimits {
  std::size_t most_watches = ~std::size_t{0};
  // A journal may reach this size, or a fixed share of the index if that is more.
  u64 journal_bytes = 64 << 10;
  // The shortest time between rescans while some folder is not watched.
  std::chrono::milliseconds rescan_period{2000};
};

void watch(const Device& device, const std::string& file, const std::stop_token& stop,
           const IndexListeners& listeners, const WatchLimits& limits);

}  // namespace lockstep::indexing
