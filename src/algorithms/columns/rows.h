// Lists of rows, and taking them from columns.
#pragma once

#include "algorithms/columns/workspace.h"

namespace lockstep::columns {

struct RowList {
  Array rows;  // 32 bits each. Without them, the first `count` in order.
  std::size_t count = 0;
  bool may_lack_rows = false;  // Whether it may hold kNoRow.
};

RowList all_rows(Workspace& workspace, std::size_t count);
// Those whose value is neither null nor the unwanted word.
RowList rows_other_than(Workspace& workspace, const Column& column, u64 unwanted);
// As Int64. None is kNoRow.
Column as_indices(Workspace& workspace, const RowList& rows);

// These give flat columns, and only `flatten` may give the column itself.
Column take_rows(Workspace& workspace, const Column& column, const RowList& rows);
Column flatten(Workspace& workspace, const Column& column);

}  // namespace lockstep::columns
