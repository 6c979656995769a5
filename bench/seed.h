// The seed from which a benchmark draws its inputs. It is fresh unless given, so that nothing can
// be tuned to one input.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace lockstep::bench {

inline std::uint32_t run_seed = 0;

// Sets `run_seed`, by `--seed N` if that is given, and prints it. Returns the other arguments.
inline std::vector<std::string> take_seed(int argc, char** argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  run_seed = std::random_device()();
  if (const auto flag = std::ranges::find(words, "--seed"); flag != words.end()) {
    const std::string text = flag + 1 != words.end() ? flag[1] : "";
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), run_seed);
    if (error != std::errc() || end != text.data() + text.size()) {
      throw std::runtime_error("--seed takes a whole number below 2^32");
    }
    words.erase(flag, flag + 2);
  }
  fmt::print(stderr, "Inputs are drawn with --seed {}\n", run_seed);
  return words;
}

// A generator of its own for each `stream`, so that an input does not depend on which rows ran.
template <class Generator = std::mt19937_64>
Generator seeded(std::uint32_t stream = 0) {
  std::seed_seq sequence{run_seed, stream};
  return Generator(sequence);
}

}  // namespace lockstep::bench
