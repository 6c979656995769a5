// Sorting codes, and finding the runs of equal ones.
#pragma once

#include "algorithms/columns/codes.h"

namespace lockstep::columns {

// For unsigned keys of this type.
sorting::SortShape sort_shape(ColumnType codes, sorting::Payload payload);

// Sorts a flat column of codes in place, and returns where each came from.
RowList sort_codes(Workspace& workspace, const Column& codes);

// A UInt32 for each row of a flat column: 1 where a run of equal keys starts.
Column flag_runs(Workspace& workspace, const Column& sorted);

// Numbers the runs from zero, and gives each row the number of its own. It overwrites `flags`.
Ranks number_runs(Workspace& workspace, const Column& flags, const RowList& order);

// Dense ranks, in one part. It leaves the codes sorted.
Ranks rank_in_place(Workspace& workspace, const Column& codes);
Ranks rank_by_sorting(Workspace& workspace, const Codes& codes);

}  // namespace lockstep::columns
