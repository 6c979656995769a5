// One operation on one input, ready to be run again and again on one device.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lockstep/batch.h"
#include "lockstep/game.h"
#include "lockstep/hash_map.h"
#include "runtime/choice/variants.h"

namespace lockstep::tuning {

std::vector<std::uint32_t> random_items(std::size_t count);

class Trial {
 public:
  // The number of items is a power of two, and at least 4,096. For rollouts it counts the words of
  // the games.
  Trial(const Device& device, runtime::Operation operation, std::span<const std::uint32_t> items);

  // Returns its seconds, from recording to the end of the wait.
  double run();

  // Runs it on cleared outputs, and returns them.
  std::vector<std::uint32_t> results();

 private:
  void record();

  runtime::Operation operation_;
  Batch batch_;
  Buffer<std::uint32_t> items_;
  Buffer<std::uint8_t> flags_;
  Buffer<std::uint32_t> output_;
  Buffer<std::uint32_t> indices_or_count_;
  std::optional<HashMap<std::uint32_t, std::uint32_t>> map_;
  std::optional<Futures> first_futures_;
  std::optional<Futures> futures_;
};

}  // namespace lockstep::tuning
