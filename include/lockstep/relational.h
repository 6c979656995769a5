// Ordering, matching and picking the rows of columns. See docs/columns.md.
//
// If any column of a call is on the device, so are its results. Indices are Int64. Keys compare as
// in `group_by`, and several columns of equal length make one key.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "lockstep/column.h"

namespace lockstep {

struct OrderKey {
  Column column;
  bool descending = false;
};

/// The stable order by the first key, then the second, and so on. Nulls are last either way.
Column order_by(const Device& device, const std::vector<OrderKey>& keys);

/// The first `k` indices of `order_by`, without those of nulls.
Column first_in_order(const Device& device, const OrderKey& key, std::size_t k);

struct Distinct {
  std::vector<Column> keys;  ///< In ascending order.
  Column counts;
  std::optional<Column> first_rows;
  std::optional<Column> inverse;  ///< For each row, the index of its key.
};

/// Without indices, the zeros and NaNs of one column are represented by the first in `sort`'s
/// order. Otherwise a key is its first row's.
Distinct unique(const Device& device, const std::vector<Column>& keys, bool with_indices = false);

enum class JoinKind {
  Inner,
  Left,  ///< Also each left row that has no match, with the right index -1.
  Semi,  ///< The left rows that have a match.
  Anti,  ///< Those that have none.
};

struct JoinedRows {
  Column left;
  std::optional<Column> right;  ///< For inner and left joins.
};

/// In ascending order of left index and then of right. A key with a null matches nothing.
JoinedRows join(const Device& device, const std::vector<Column>& left,
                const std::vector<Column>& right, JoinKind kind = JoinKind::Inner);

/// A Bool for each row of `keys`: whether it would join a row of `among`.
Column is_in(const Device& device, const std::vector<Column>& keys,
             const std::vector<Column>& among);

/// A negative index counts from the end, unless it is to give a null, as a null index does.
Column take(const Device& device, const Column& values, const Column& indices,
            bool negative_is_null = false);

/// The values whose condition, a Bool or an integer, is neither zero nor null.
Column compress(const Device& device, const Column& condition, const Column& values);

/// Of integers, in 64 bits that wrap. A null stays one, and adds nothing.
Column cumulative_sum(const Device& device, const Column& values);

/// Where each number would go among ascending ones: before its equals, or after them.
Column search_sorted(const Device& device, const Column& sorted, const Column& sought,
                     bool after_equals = false);

}  // namespace lockstep
