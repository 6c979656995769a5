// The keys that the benchmarks sort.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <type_traits>
#include <vector>

#include "seed.h"

namespace lockstep::bench {

enum class Input {
  Uniform,
  Sorted,
  Reversed,
  Equal,
  Sixteen,
  Below65536,
  FewBits,
  MostlyOneValue,
  Zipf,
  ZipfHashed,
  Normal
};

template <class Key>
Key uniform_key(std::mt19937_64& random) {
  if constexpr (std::is_floating_point_v<Key>) {
    return std::uniform_real_distribution<Key>(-1, 1)(random);
  } else {
    return static_cast<Key>(random());
  }
}

template <class Key>
std::vector<Key> make_keys(Input input, std::size_t count) {
  auto random = seeded(static_cast<std::uint32_t>(count));
  std::vector<Key> favourites(16);
  for (Key& key : favourites) key = uniform_key<Key>(random);
  std::normal_distribution<double> normal;
  // With exponent 1, the logarithm of a Zipf rank is close to uniform.
  std::uniform_real_distribution<double> log_rank(0, std::log(static_cast<double>(count)));
  const auto zipf = [&] { return static_cast<std::uint32_t>(std::exp(log_rank(random))); };

  std::vector<Key> keys(count);
  std::ranges::generate(keys, [&]() -> Key {
    switch (input) {
      case Input::Equal:
        return favourites[0];
      case Input::Sixteen:
        return favourites[random() % 16];
      case Input::Below65536:
        return static_cast<Key>(random() % 65536);
      case Input::FewBits: {
        const std::uint64_t two_words = random();
        return static_cast<Key>(two_words & two_words >> 32 & random());
      }
      case Input::MostlyOneValue:
        return random() % 10 != 0 ? favourites[0] : uniform_key<Key>(random);
      case Input::Zipf:
        return static_cast<Key>(zipf());
      case Input::ZipfHashed:
        return static_cast<Key>(std::uint64_t{zipf()} * 0x9E3779B1u);
      case Input::Normal:
        return static_cast<Key>(normal(random));
      default:
        return uniform_key<Key>(random);
    }
  });
  if (input == Input::Sorted || input == Input::Reversed) std::ranges::sort(keys);
  if (input == Input::Reversed) std::ranges::reverse(keys);
  return keys;
}

}  // namespace lockstep::bench
