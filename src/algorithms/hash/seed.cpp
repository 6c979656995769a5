#include "algorithms/hash/seed.h"

#include <charconv>
#include <cstdlib>
#include <random>
#include <string_view>

#include "runtime/errors.h"

namespace lockstep::hashing {
namespace {

std::uint64_t choose_seed() {
  const char* setting = std::getenv("LOCKSTEP_HASH_SEED");
  if (setting == nullptr || *setting == '\0') {
    std::random_device entropy;
    return std::uniform_int_distribution<std::uint64_t>()(entropy);
  }
  const std::string_view text(setting);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw_error(ErrorKind::InvalidArgument,
                "LOCKSTEP_HASH_SEED is '{}'; set it to a whole number below 2^64, or unset it",
                text);
  }
  // The hashes need bits that look random, which a small number lacks.
  return std::mt19937_64(number)();
}

}  // namespace

std::uint64_t process_seed() {
  static const std::uint64_t seed = choose_seed();
  return seed;
}

}  // namespace lockstep::hashing
