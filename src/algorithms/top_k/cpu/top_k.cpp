#include "algorithms/top_k/cpu/top_k.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include "algorithms/sort/cpu/sort.h"
#include "algorithms/top_k/cpu/selector.h"

namespace lockstep::ranking {
namespace {

using sorting::Stripes;

// Fewer keys are scanned in less time than it takes to wake another thread.
constexpr std::size_t kTaskKeys = std::size_t{1} << 16;
// A stripe has at least this many keys for each result, or merging the stripes' results would cost
// what the threads gained.
constexpr std::size_t kKeysPerResult = 16;

// Writes each row's top k, in index order. When rows are few, each is split into stripes, whose
// partial results are merged.
template <class Key>
void select_rows(const CpuTopK& job, runtime::Context& context) {
  const std::size_t threads = sorting::thread_count();
  const Stripes stripes = Stripes::of(job.row_length, std::max(kTaskKeys, kKeysPerResult * job.k),
                                      job.rows < 4 * threads ? threads : 1);
  const std::size_t pieces = job.rows * stripes.count;
  const std::size_t workers =
      Stripes::of(job.rows * job.row_length, kTaskKeys, std::min(threads, pieces)).count;
  const std::size_t partials_in_row = stripes.count > 1 ? stripes.count * job.k : 0;
  const std::size_t partial_count = job.rows * partials_in_row;
  const Selector<Key> plan(job.order, job.k, stripes.size(stripes.count - 1), partials_in_row);

  const runtime::Scratch scratch = context.scratch(
      workers * plan.scratch_bytes() + sorting::round_to_cache_lines(partial_count * sizeof(Key)) +
      sorting::round_to_cache_lines(partial_count * sizeof(u32)));
  sorting::BumpAllocator allocator(scratch.region().host<std::byte>());
  auto* const thread_scratch = allocator.take<std::byte>(workers * plan.scratch_bytes());
  const Selection<Key> results{static_cast<Key*>(job.top_keys), job.top_indices};
  const Selection<Key> partials{allocator.take<Key>(partial_count),
                                allocator.take<u32>(partial_count)};

  // Each worker starts with a share of its own, and then takes whichever is next.
  const auto distribute = [&](std::size_t count, std::size_t at_once, auto work) {
    const std::size_t used = std::min(workers, count);
    std::atomic<std::size_t> next = used * at_once;
    runtime::parallel_for_each(used, [&](std::size_t worker) {
      const Selector<Key> selector = plan.at(thread_scratch + worker * plan.scratch_bytes());
      for (std::size_t first = worker * at_once; first < count; first = next.fetch_add(at_once)) {
        for (std::size_t i = first; i < std::min(count, first + at_once); ++i) work(selector, i);
      }
    });
  };
  const auto keys_of = [&](std::size_t row) {
    return static_cast<const Key*>(job.keys) + row * job.row_length;
  };
  if (stripes.count == 1) {
    const std::size_t rows_at_once = std::max<std::size_t>(1, kTaskKeys / 4 / job.row_length);
    return distribute(job.rows, rows_at_once, [&](const Selector<Key>& selector, std::size_t row) {
      selector.pick(keys_of(row), job.row_length, 0, results.from(row * job.k));
    });
  }

  // A row's stripes share one threshold, so that their candidates do not grow with their number. A
  // row whose estimate proves too tight goes round again without one.
  std::vector<std::optional<Key>> limits(job.rows);
  distribute(job.rows, 1, [&](const Selector<Key>& selector, std::size_t row) {
    limits[row] = selector.estimate_threshold(keys_of(row), job.row_length);
  });
  std::vector<std::size_t> counts(pieces);
  while (std::ranges::any_of(limits, [](std::optional<Key> limit) { return limit.has_value(); })) {
    distribute(pieces, 1, [&](const Selector<Key>& selector, std::size_t piece) {
      const std::size_t row = piece / stripes.count;
      const std::size_t stripe = piece % stripes.count;
      const std::size_t begin = stripes.begin(stripe);
      if (const std::optional<Key> limit = limits[row]) {
        counts[piece] = selector.pick_within(keys_of(row) + begin, stripes.size(stripe), begin,
                                             *limit, partials.from(piece * job.k));
      }
    });
    distribute(job.rows, 1, [&](const Selector<Key>& selector, std::size_t row) {
      if (!std::exchange(limits[row], std::nullopt)) return;
      const Selection<Key> all = partials.from(row * partials_in_row);
      std::size_t count = 0;
      for (std::size_t stripe = 0; stripe < stripes.count; ++stripe) {
        const std::size_t found = counts[row * stripes.count + stripe];
        all.from(stripe * job.k).copy_to(all.from(count), found);
        count += found;
      }
      if (count >= job.k) {
        selector.merge(all, count, results.from(row * job.k));
      } else {
        limits[row] = std::numeric_limits<Key>::max();
      }
    });
  }
}

}  // namespace

void cpu_top_k(const CpuTopK& job, runtime::Context& context) {
  if (job.rows == 0 || job.k == 0) return;
  if (job.key_bytes == 4) {
    select_rows<u32>(job, context);
  } else {
    select_rows<u64>(job, context);
  }
  if (job.k == 1) return;
  sorting::cpu_sort({.shape = {job.key_bytes, sizeof(u32), sorting::Payload::Values, job.order},
                     .keys = job.top_keys,
                     .values = job.top_indices,
                     .count = job.rows * job.k,
                     .segments = {.row_length = job.k}},
                    context);
}

}  // namespace lockstep::ranking
