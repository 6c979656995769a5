#include "algorithms/top_k/cpu/top_k.h"

#include <algorithm>
#include <atomic>

#include "algorithms/sort/cpu/sort.h"
#include "algorithms/top_k/cpu/selector.h"

namespace lockstep::ranking {
namespace {

using sorting::Stripes;

// Less work than this is over before another thread wakes.
constexpr std::size_t kTaskKeys = std::size_t{1} << 16;
// A stripe must shrink this much, or picking again from the stripes' winners would undo the gain.
constexpr std::size_t kKeysPerWinner = 16;

// Leaves each row's winners in the outputs, in the order of their indices.
template <class Key>
void pick_winners(const CpuTopK& job, runtime::Context& context) {
  const std::size_t threads = sorting::thread_count();
  const Stripes stripes = Stripes::of(job.row_length, std::max(kTaskKeys, kKeysPerWinner * job.k),
                                      job.rows < 4 * threads ? threads : 1);
  const std::size_t pieces = job.rows * stripes.count;
  const std::size_t workers =
      Stripes::of(job.rows * job.row_length, kTaskKeys, std::min(threads, pieces)).count;
  const std::size_t finalists_in_row = stripes.count > 1 ? stripes.count * job.k : 0;
  const std::size_t finalists = job.rows * finalists_in_row;
  const Selector<Key> plan(job.order, job.k, stripes.size(stripes.count - 1), finalists_in_row);

  const runtime::Scratch scratch =
      context.scratch(workers * plan.desk_bytes() + sorting::whole_lines(finalists * sizeof(Key)) +
                      sorting::whole_lines(finalists * sizeof(u32)));
  sorting::Carver carver(scratch.region().host<std::byte>());
  auto* const desks = carver.take<std::byte>(workers * plan.desk_bytes());
  const Winners<Key> results{static_cast<Key*>(job.top_keys), job.top_indices};
  const Winners<Key> picked =
      finalists == 0 ? results
                     : Winners<Key>{carver.take<Key>(finalists), carver.take<u32>(finalists)};

  const auto share_out = [&](std::size_t count, std::size_t at_once, auto work) {
    std::atomic<std::size_t> next = 0;
    runtime::parallel_for_each(std::min(workers, count), [&](std::size_t worker) {
      const Selector<Key> selector = plan.at(desks + worker * plan.desk_bytes());
      for (std::size_t first = 0; (first = next.fetch_add(at_once)) < count;) {
        for (std::size_t i = first; i < std::min(count, first + at_once); ++i) work(selector, i);
      }
    });
  };
  const std::size_t rows_at_once = std::max<std::size_t>(1, kTaskKeys / 4 / job.row_length);
  share_out(pieces, rows_at_once, [&](const Selector<Key>& selector, std::size_t piece) {
    const Key* const row =
        static_cast<const Key*>(job.keys) + piece / stripes.count * job.row_length;
    const std::size_t stripe = piece % stripes.count;
    selector.pick(row + stripes.begin(stripe), stripes.size(stripe), stripes.begin(stripe),
                  picked.from(piece * job.k));
  });
  if (finalists == 0) return;
  share_out(job.rows, 1, [&](const Selector<Key>& selector, std::size_t row) {
    selector.pick_again(picked.from(row * finalists_in_row), finalists_in_row,
                        results.from(row * job.k));
  });
}

}  // namespace

void cpu_top_k(const CpuTopK& job, runtime::Context& context) {
  if (job.rows == 0 || job.k == 0) return;
  if (job.key_bytes == 4) {
    pick_winners<u32>(job, context);
  } else {
    pick_winners<u64>(job, context);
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
