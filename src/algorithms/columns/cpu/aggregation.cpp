// With few slots, each thread folds rows into tables of its own, which are merged at the end. With
// many, the rows are first partitioned by slot, so that neither work nor memory grows with threads.
#include "algorithms/columns/cpu/aggregation.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "algorithms/columns/cpu/blocks.h"
#include "algorithms/columns/cpu/codes.h"
#include "algorithms/columns/cpu/states.h"
#include "algorithms/columns/runs.h"
#include "runtime/cpu/parallel.h"

namespace lockstep::columns {
namespace {

// Long enough for a core's prefetching to pay.
constexpr std::size_t kMostRowsPerTurn = 512 * kBlockRows;
constexpr std::size_t kLeastRowsPerThread = 64 * kBlockRows;
// Tables of this size stay in a core's own cache.
constexpr std::size_t kCachedTableBytes = std::size_t{256} << 10;

void aggregate_in_own_tables(Workspace& cpu, const Plan& plan, std::size_t threads) {
  const std::size_t slots = plan.slot_count();
  const std::size_t bytes = plan.bytes_for(slots);
  const Array memory = cpu.scratch(threads * bytes);
  const std::size_t turn =
      std::min(kMostRowsPerTurn, runtime::round_up(plan.rows() / (8 * threads) + 1, kBlockRows));
  std::vector<std::unique_ptr<StateTables>> tables(threads);
  std::atomic<std::size_t> next_row = 0;
  runtime::parallel_for_each(threads, [&](std::size_t thread) {
    if (thread != 0 && next_row >= plan.rows()) return;
    tables[thread] =
        std::make_unique<StateTables>(plan, memory.host<std::byte>() + thread * bytes, slots);
    BlockOf<u64> codes;
    for (std::size_t begin = 0; (begin = next_row.fetch_add(turn)) < plan.rows();) {
      if (plan.codes() != nullptr && plan.codes()->is_wrong_guess()) break;
      const std::size_t end = std::min(begin + turn, plan.rows());
      for (std::size_t first = begin; first < end; first += kBlockRows) {
        const Rows rows{first, std::min(kBlockRows, end - first)};
        if (plan.codes() != nullptr) read_codes(*plan.codes(), 0, rows, codes);
        tables[thread]->add(rows, plan.codes() != nullptr ? codes.data() : nullptr);
      }
    }
    tables[thread]->flush();
  });
  runtime::parallel_for_ranges(slots, 2048, [&](std::size_t begin, std::size_t end) {
    for (std::size_t thread = 1; thread < threads; ++thread) {
      if (tables[thread]) tables[0]->merge(*tables[thread], begin, end);
    }
    tables[0]->finish(0, begin, end);
  });
}

void aggregate_by_partition(Workspace& cpu, const Plan& plan, const Codes& codes) {
  const std::size_t slots = plan.slot_count();
  std::size_t capacity = std::bit_floor(slots / 2 + 1);
  while (capacity > 1 && plan.bytes_for(capacity) > kCachedTableBytes) capacity /= 2;

  const Column written = write_codes(cpu, codes);
  const RowList order = all_rows(cpu, plan.rows());
  sorting::SortShape shape = sort_shape(ColumnType::UInt32, sorting::Payload::Values);
  shape.order.begin_bit = static_cast<u32>(std::countr_zero(capacity));
  shape.order.bit_count = static_cast<u32>(std::bit_width(slots)) - shape.order.begin_bit;
  cpu.sort(shape, data_of(written).values, order.rows, plan.rows());

  const std::span sorted(data_of(written).values.host<const u32>(), plan.rows());
  const auto start_of = [&](std::size_t slot) -> std::size_t {
    return std::ranges::partition_point(sorted, [=](u32 other) { return other < slot; }) -
           sorted.begin();
  };
  runtime::parallel_for_each((slots + capacity - 1) / capacity, [&](std::size_t partition) {
    const std::size_t first_slot = partition * capacity;
    const runtime::Scratch memory = cpu.context().scratch(plan.bytes_for(capacity));
    StateTables tables(plan, memory.region().host<std::byte>(), capacity);
    const std::size_t end = start_of(first_slot + capacity);
    BlockOf<u64> own_slots;
    for (std::size_t first = start_of(first_slot); first < end; first += kBlockRows) {
      const Rows rows{0, std::min(kBlockRows, end - first), order.rows.host<u32>() + first};
      for (std::size_t i = 0; i < rows.count; ++i) own_slots[i] = sorted[first + i] - first_slot;
      tables.add(rows, own_slots.data());
    }
    tables.flush();
    tables.finish(first_slot, 0, std::min(capacity, slots - first_slot));
  });
}

}  // namespace

void cpu_aggregate(Workspace& cpu, const Plan& plan) {
  const std::size_t threads =
      std::clamp<std::size_t>(plan.rows() / kLeastRowsPerThread, 1, cpu.context().host_threads());
  const std::size_t bytes = plan.bytes_for(plan.slot_count());
  const bool tables_are_small =
      bytes <= kCachedTableBytes ||
      (threads * plan.slot_count() <= plan.rows() / 2 && threads * bytes <= plan.table_budget());
  if (plan.codes() == nullptr || tables_are_small) {
    aggregate_in_own_tables(cpu, plan, threads);
  } else {
    aggregate_by_partition(cpu, plan, *plan.codes());
  }
}

PositionRange cpu_position_range(const Column& floats) {
  std::atomic<u64> highest_flipped = 0;
  std::atomic<u64> highest = 0;
  for_each_block(floats.size(), nullptr, [&](Rows rows) {
    WordBlock block;
    block.read(floats, rows);
    const PositionRange range =
        range_of_positions({block.words(), rows.count, word_type(floats.type())});
    raise_to(highest_flipped, ~range.lowest);
    raise_to(highest, range.highest);
  });
  return {~static_cast<u32>(highest_flipped), static_cast<u32>(highest)};
}

}  // namespace lockstep::columns
