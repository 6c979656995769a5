// Exact sums, and other aggregates of whole columns and of groups. See docs/columns.md.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "lockstep/batch.h"
#include "lockstep/column.h"

namespace lockstep {

/// All skip nulls. With no value left, a sum and a count are zero, and the others are null.
enum class Aggregate {
  Sum,       ///< The true sum of floats, rounded once to their type. Integers wrap at 64 bits.
  Mean,      ///< Rounded once. Integers give a Float64, and a Time gives whole ticks.
  Variance,  ///< Likewise. It is NaN unless there are more than `ddof` values.
  Min,       ///< In the order of `sort`: -0 is below +0, and NaN above infinity.
  Max,
  First,
  Last,
  Count,  ///< An Int64.
};

struct Aggregation {
  Column values;
  Aggregate aggregate = Aggregate::Sum;
  unsigned ddof = 0;  ///< A variance divides by the count less this.
};

struct Groups {
  std::vector<Column> keys;    ///< The distinct keys in ascending order, nulls last.
  std::vector<Column> values;  ///< One for each aggregation.
};

/// Rows whose keys are all equal form a group. -0 equals +0, and NaNs and nulls equal their like.
Groups group_by(const Device& device, const std::vector<Column>& keys,
                const std::vector<Aggregation>& aggregations);

/// These give a column of one row.
Column aggregate(const Device& device, const Aggregation& aggregation);
/// The true sum of the products, rounded once to the wider float type; an integer with a float
/// gives a Float64. Two integers wrap at 64 bits.
Column dot(const Device& device, const Column& a, const Column& b);

/// Writes `result[0]`.
template <std::floating_point T>
void aggregate(Batch& batch, const Buffer<T>& values, Buffer<T>& result,
               Aggregate which = Aggregate::Sum, unsigned ddof = 0);

template <class T>
requires std::floating_point<std::remove_const_t<T>> std::remove_const_t<T> sum(
    const Device& device, std::span<T> values) {
  return aggregate(device, {values}).template read<std::remove_const_t<T>>()[0];
}

namespace detail {

// These are for merging the results of several processes. A row is a string of 32-bit words: an
// exponent, the infinities met (1 for +inf, 2 for -inf, 3 for NaN), and a two's complement integer.
inline constexpr auto kUnroundedSum = static_cast<Aggregate>(8);
inline constexpr auto kUnroundedSquares = static_cast<Aggregate>(9);
// The number of rows, null or not.
inline constexpr auto kRowCount = static_cast<Aggregate>(10);

}  // namespace detail
}  // namespace lockstep
