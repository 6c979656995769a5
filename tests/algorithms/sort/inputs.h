// Keys of the shapes that send sorts down different paths.
#pragma once

#include <array>
#include <limits>

#include "algorithms/sort/reference.h"
#include "support/test_device.h"

namespace lockstep::testing {

enum class Shape {
  Uniform,
  Rising,
  Falling,
  FallingWithTies,
  RisingButForTheLast,
  Equal,
  FewValues,
  FewValuesAndStrays,
  Narrow,
  NarrowAndStrays,
  NarrowAroundZero,
  MostlyOneValue,
  EveryMagnitude,
  Clusters,
  Bell,
  Extremes,
};

inline constexpr auto kShapes = [] {
  std::array<Shape, static_cast<std::size_t>(Shape::Extremes) + 1> shapes{};
  for (std::size_t i = 0; i < shapes.size(); ++i) shapes[i] = static_cast<Shape>(i);
  return shapes;
}();

// As floats: both zeros, both infinities, the smallest numbers, and NaNs of both signs.
template <class T>
T extreme_key(std::uint64_t choice) {
  using Bits = reference::BitsOf<T>;
  using Float = std::conditional_t<sizeof(T) == 4, float, double>;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
  constexpr auto kInfinity = std::bit_cast<Bits>(std::numeric_limits<Float>::infinity());
  constexpr auto kNan = std::bit_cast<Bits>(std::numeric_limits<Float>::quiet_NaN());
  constexpr std::array<Bits, 7> kMagnitudes = {0,    1,         kInfinity - 1, kInfinity,
                                               kNan, kSign - 1, kInfinity + 1};
  return std::bit_cast<T>(kMagnitudes[choice / 2 % 7] | (choice % 2 == 0 ? 0 : kSign));
}

template <class T>
std::vector<T> keys_of_shape(Shape shape, std::size_t count) {
  using Bits = reference::BitsOf<T>;
  const std::vector<Bits> favourites = random_values<Bits>(16, count);
  std::mt19937_64 random(test_seed() + count);
  const auto key_at = [&](std::size_t i) -> T {
    const auto bits = static_cast<Bits>(random());
    const std::uint64_t choice = random();
    switch (shape) {
      case Shape::Uniform:
        return std::bit_cast<T>(bits);
      case Shape::Rising:
        return static_cast<T>(i - i % 2);
      case Shape::Falling:
        return static_cast<T>(count - i);
      case Shape::FallingWithTies:
        return static_cast<T>(count - i + i % 3);
      case Shape::RisingButForTheLast:
        return static_cast<T>((i + 1) % count);
      case Shape::Equal:
        return std::bit_cast<T>(favourites[0]);
      case Shape::FewValues:
        return std::bit_cast<T>(favourites[choice % 16]);
      case Shape::Narrow:
        return std::bit_cast<T>(static_cast<Bits>(favourites[0] + bits % 3000));
      case Shape::FewValuesAndStrays:
        return std::bit_cast<T>(choice % 3001 == 0 ? bits : favourites[bits % 16]);
      case Shape::NarrowAndStrays:
        return std::bit_cast<T>(choice % 3001 == 0 ? bits : favourites[0] + bits % 3000);
      case Shape::NarrowAroundZero:
        return std::bit_cast<T>(bits % 3000 ^ reference::bits_of(extreme_key<T>(choice % 2)));
      case Shape::MostlyOneValue:
        return std::bit_cast<T>(choice % 16 == 0 ? bits : favourites[0]);
      case Shape::EveryMagnitude:
        return std::bit_cast<T>(bits >> choice % (8 * sizeof(T)));
      case Shape::Clusters:
        return std::bit_cast<T>(static_cast<Bits>(
            favourites[choice % 3] + (bits >> choice / 3 % 8 >> (8 * sizeof(T) - 16))));
      case Shape::Bell:
        return static_cast<T>(static_cast<int>(bits % 1000003 + choice % 1000003) - 1000003) / 7;
      case Shape::Extremes:
        return extreme_key<T>(choice);
    }
    return {};
  };
  std::vector<T> keys(count);
  for (std::size_t i = 0; i < count; ++i) keys[i] = key_at(i);
  return keys;
}

// Compares bits, so that NaNs and the sign of zero count.
template <class T>
::testing::AssertionResult same_bits(const std::vector<T>& actual, const std::vector<T>& expected) {
  const auto bits = [](const std::vector<T>& keys) {
    std::vector<reference::BitsOf<T>> all(keys.size());
    std::ranges::transform(keys, all.begin(), reference::bits_of<T>);
    return all;
  };
  return same_elements(bits(actual), bits(expected));
}

// Calls `visit` with a value of each key type.
template <class Visit>
void for_each_key_type(Visit visit) {
  visit(std::uint32_t{});
  visit(std::int32_t{});
  visit(float{});
  visit(std::uint64_t{});
  visit(std::int64_t{});
  visit(double{});
}

// The CPU has paths that only large inputs reach; an emulated GPU would take minutes over those.
inline std::size_t scaled(std::size_t on_hardware, std::size_t when_emulated) {
  return on_simulator() || on_lavapipe() ? when_emulated : on_hardware;
}

}  // namespace lockstep::testing
