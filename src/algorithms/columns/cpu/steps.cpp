// The dialect's steps as CPU loops. These are bound by memory.
#include "algorithms/columns/steps.h"

#include "algorithms/columns/workspace.h"

namespace lockstep::columns {

template <class Args>
void run_items(const Args& args, std::size_t begin, std::size_t end) {
  // A copy, which no store can alias.
  const Args own = args;
  for (auto item = static_cast<u32>(begin); item < end; ++item) kernels::run_item(own, item);
}

// A thread walks along the left rows, where each lane of a GPU searches for its own.
template <>
void run_items(const kernels::WritePairsArgs& args, std::size_t begin, std::size_t end) {
  const kernels::WritePairsArgs own = args;
  u32 row = kernels::range_holding(own.starts, own.left_rows, begin);
  for (auto pair = static_cast<u32>(begin); pair < end; ++pair) {
    while (kernels::load(own.starts, row + 1) <= pair) ++row;
    kernels::write_pair(own, pair, row);
  }
}

template void run_items(const kernels::BoundRunsArgs&, std::size_t, std::size_t);
template void run_items(const kernels::CountPairsArgs&, std::size_t, std::size_t);
template void run_items(const kernels::FinishSlotsArgs&, std::size_t, std::size_t);
template void run_items(const kernels::FlagRowsArgs&, std::size_t, std::size_t);
template void run_items(const kernels::FlagRunsArgs&, std::size_t, std::size_t);
template void run_items(const kernels::MarkPresentArgs&, std::size_t, std::size_t);
template void run_items(const kernels::MeasureRunsArgs&, std::size_t, std::size_t);
template void run_items(const kernels::NumberRowsArgs&, std::size_t, std::size_t);
template void run_items(const kernels::RowsOfIndicesArgs&, std::size_t, std::size_t);
template void run_items(const kernels::ScatterRanksArgs&, std::size_t, std::size_t);
template void run_items(const kernels::SearchSortedArgs&, std::size_t, std::size_t);
template void run_items(const kernels::WidenValuesArgs&, std::size_t, std::size_t);

}  // namespace lockstep::columns
