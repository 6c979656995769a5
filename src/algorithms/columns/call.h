// Brings a call's columns to the device that should run it, and its results back.
#pragma once

#include <functional>
#include <vector>

#include "algorithms/columns/workspace.h"

namespace lockstep::columns {

using Columns = std::vector<Column>;

struct CallCost {
  double seconds_per_value;  // On one core, for `auto` to weigh.
  bool has_result_per_row;
};

inline constexpr CallCost kStreamingCall = {1e-9, true};
inline constexpr CallCost kSortingCall = {15e-9, true};

// `work` gets the inputs in a form that its workspace reads. Results keep their validity only if
// they have a null.
Columns run_call(const Device& device, const char* name, CallCost cost, const Columns& inputs,
                 const std::function<Columns(Workspace&, const Columns&)>& work);

// Throws unless there are keys, equally long and within the limit. Returns their length.
std::size_t check_keys(const char* name, const Columns& keys);
void check_same_size(const char* name, const Column& a, const Column& b);
[[noreturn]] void refuse_type(const char* name, const char* role, const Column& column);

}  // namespace lockstep::columns
