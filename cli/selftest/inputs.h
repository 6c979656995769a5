// Inputs that are the same under every compiler, which <random>'s distributions are not. Draw once
// in a call's arguments, since the order of two draws there would be the compiler's choice.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace lockstep::cli::selftest {

// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(next() % limit); }

 private:
  std::uint64_t state_;
};

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

// Drawn from about `distinct` patterns of bits, which are the same for every seed. Floats so
// include NaNs and denormals. One in 16 is at an edge: zero, all ones, or the sign bit alone.
template <class T>
std::vector<T> numbers(std::size_t count, std::size_t distinct, std::uint64_t seed) {
  using Bits = BitsOf<T>;
  constexpr Bits kEdges[] = {0, ~Bits{0}, ~(~Bits{0} >> 1)};
  Random random(seed + count);
  std::vector<T> drawn(count);
  for (T& number : drawn) {
    const auto pattern = static_cast<Bits>(Random(random.below(distinct)).next());
    number = std::bit_cast<T>(random.below(16) == 0 ? kEdges[random.below(3)] : pattern);
  }
  return drawn;
}

// Such as "4097 x f32".
template <class T>
std::string label(std::size_t count) {
  const char* kind = std::is_floating_point_v<T> ? " x f" : std::is_signed_v<T> ? " x i" : " x u";
  return std::to_string(count) + kind + std::to_string(8 * sizeof(T));
}

}  // namespace lockstep::cli::selftest
