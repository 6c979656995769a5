// Exact arithmetic on long integers, and rows as plain values, for the tests of columns.
#pragma once

#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <optional>

#include "support/test_device.h"

namespace lockstep::testing {

using LongInteger = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                                  boost::multiprecision::et_off>;

// Every finite double is a whole number of 2^-kUnitBits.
inline constexpr int kUnitBits = 1074;

inline LongInteger in_units(double value) {
  int exponent = 0;
  const LongInteger digits = static_cast<i64>(std::ldexp(std::frexp(value, &exponent), 53));
  const int shift = exponent - 53 + kUnitBits;
  return shift >= 0 ? digits * (LongInteger(1) << shift) : digits / (LongInteger(1) << -shift);
}

// The float nearest to `units / divisor`, ties to even, by bisection of the bit patterns.
template <class T>
T nearest(const LongInteger& units, const LongInteger& divisor = 1) {
  using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;
  using Limits = std::numeric_limits<T>;
  const auto infinity = std::bit_cast<Bits>(Limits::infinity());
  const auto scaled = [&](Bits bits) {
    return divisor * (bits == infinity ? LongInteger(1) << (Limits::max_exponent + kUnitBits)
                                       : in_units(std::bit_cast<T>(bits)));
  };
  const LongInteger magnitude = abs(units);
  Bits below = 0;
  for (Bits above = infinity; above - below > 1;) {
    const Bits middle = below + (above - below) / 2;
    (scaled(middle) <= magnitude ? below : above) = middle;
  }
  const LongInteger past_half = 2 * magnitude - scaled(below) - scaled(below + 1);
  const T result = std::bit_cast<T>(below + (past_half > 0 || (past_half == 0 && below % 2 == 1)));
  return units < 0 ? -result : result;
}

// Finite floats of either sign whose exponents lie in a random window of this width.
template <class T>
std::vector<T> random_floats(std::size_t count, int spread, u64 stream = 0) {
  using Limits = std::numeric_limits<T>;
  constexpr int kLowest = Limits::min_exponent - Limits::digits;
  constexpr int kWidest = Limits::max_exponent - kLowest;
  spread = std::min(spread, kWidest);
  std::mt19937_64 random(test_seed() + count + spread + (stream << 40));
  const int lowest = kLowest + static_cast<int>(random() % (kWidest - spread + 1));
  std::vector<T> values(count);
  for (T& value : values) {
    const auto digits = static_cast<T>(random() >> (64 - Limits::digits));
    const int exponent = lowest + static_cast<int>(random() % (spread + 1)) - Limits::digits;
    value = std::ldexp(random() % 2 == 0 ? digits : -digits, exponent);
  }
  return values;
}

// Keys of a string and a number, both sometimes null, and the same rows in a form that sorts.
struct KeyTable {
  using Row = std::tuple<bool, std::string, bool, i64>;

  KeyTable(std::size_t count, u64 distinct, u64 stream = 0) {
    for (const u64 bits : random_values<u64>(count, stream)) {
      const u64 word = bits % distinct;
      words.push_back(std::string(word % 3 * 9, '\xE9') + std::to_string(word / 3));
      numbers.push_back(static_cast<i64>((bits >> 32) % 3 * 0x7FFF'FFFF'FFFF'FFFF));
      valid_words.push_back((bits >> 40) % 16 != 0);
      valid_numbers.push_back((bits >> 48) % 16 != 0);
      rows.emplace_back(!valid_words.back(), valid_words.back() ? words.back() : "",
                        !valid_numbers.back(), valid_numbers.back() ? numbers.back() : 0);
    }
  }

  std::vector<Column> columns() const {
    const std::vector<std::string_view> views(words.begin(), words.end());
    return {Column::of_strings(views, valid_words), Column(numbers, valid_numbers)};
  }

  static std::vector<Row> rows_of(const std::vector<Column>& columns) {
    const std::vector<std::string> strings = columns[0].read_strings();
    const std::vector<i64> values = columns[1].read<i64>();
    const std::vector<u8> valid[] = {columns[0].read_valid(), columns[1].read_valid()};
    std::vector<Row> read;
    read.reserve(strings.size());
    for (std::size_t i = 0; i < strings.size(); ++i) {
      read.emplace_back(!valid[0][i], strings[i], !valid[1][i], values[i]);
    }
    return read;
  }

  std::vector<std::string> words;
  std::vector<i64> numbers;
  std::vector<u8> valid_words;
  std::vector<u8> valid_numbers;
  std::vector<Row> rows;
};

// Long enough for several workgroups, and on the CPU for several threads.
inline std::size_t long_column() { return on_cpu() ? 150'001 : on_simulator() ? 5001 : 20'001; }

}  // namespace lockstep::testing
