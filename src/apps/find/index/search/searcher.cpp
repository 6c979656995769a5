#include "apps/find/index/search/searcher.h"

#include <oneapi/tbb/parallel_pipeline.h>

#include <algorithm>
#include <atomic>

#include "algorithms/top_k/cpu/top_k.h"
#include "apps/find/index/format/gram_filter.h"
#include "apps/find/index/search/cpu/block_search.h"
#include "apps/find/index/search/gpu/index.h"
#include "lockstep/sort.h"
#include "runtime/access.h"
#include "runtime/cpu/quick_start.h"

namespace lockstep::indexing {
namespace {

using runtime::Access;

// Starting threads would take longer than searching this many blocks.
constexpr std::size_t kBlocksForOneThread = 256;
constexpr std::size_t kBlocksPerPrintedTask = 8;
constexpr std::size_t kBlocksPerTask = 32;
constexpr std::size_t kTasksPerThread = 2;
constexpr std::size_t kSpareKeys = 1024;
constexpr std::size_t kKeysWorthASubmit = 2048;
constexpr std::size_t kRankedBytesPerCall = std::size_t{1} << 20;

// Some consecutive blocks, and what came of them. Tasks are reused, and their buffers with them.
struct Task {
  Task(const IndexFile& file, const finding::Plan& plan, const BlockFilter& filter)
      : search(file, plan, filter) {}

  std::span<const u32> blocks;
  BlockSearch search;
  PathText text;
  u64 count = 0;
  std::vector<u64> keys;
};

// Leaves the k lowest keys, in order.
void keep_best(std::vector<u64>& keys, std::size_t k, runtime::Context& cpu) {
  std::vector<u64> best(std::min(k, keys.size()));
  std::vector<u32> places(best.size());
  ranking::cpu_top_k({sizeof(u64),
                      {kernels::kUnsignedKeys, 0, 0, 64},
                      keys.data(),
                      1,
                      keys.size(),
                      best.size(),
                      best.data(),
                      places.data()},
                     cpu);
  keys = std::move(best);
}

}  // namespace

// One query's pass over the blocks that the filter lets through.
class Searcher::Scan {
 public:
  // `ranked` are the matches that a GPU has ranked already.
  using OnBlock = std::function<void(Task&, const Bits& matches, const Bits& ranked)>;
  using OnTask = std::function<bool(Task&)>;

  Scan(const Searcher& searcher, const PathQuery& query)
      : searcher_(searcher),
        chooser_(Access::chooser(searcher.device_)),
        plan_(query),
        filter_(*searcher.file_, plan_) {}

  std::vector<finding::Tier> best_tiers() const { return filter_.best_tiers(plan_.rank_words); }

  // Has a GPU pick the best `count` of each slab.
  void want_best(std::size_t count, std::function<void(const SlabVerdicts::Ranked&)> on_ranked) {
    best_count_ = count;
    on_ranked_ = std::move(on_ranked);
  }

  // `on_block` runs on many threads; `on_task` runs in order, and returns false to stop.
  bool run(std::size_t blocks_per_task, const OnBlock& on_block, const OnTask& on_task) {
    const std::vector<u32>& candidates = filter_.candidates();
    if (!searcher_.gpu_) {
      chooser_.counters().latest_on_gpu = false;
      const runtime::StageTimer timer(chooser_.counters(), "search");
      return run_tasks(candidates, blocks_per_task, on_task,
                       [&](Task& task, u32) { on_block(task, task.search.matches(), {}); });
    }

    const finding::GpuPlan gpu_plan(plan_, best_count_ != 0);
    const bool gpu_ranks = best_count_ != 0 && gpu_plan.is_exact() && !plan_.looks_past_the_text();
    for (auto next = candidates.begin(); next != candidates.end();) {
      const auto end = std::lower_bound(next, candidates.end(), searcher_.gpu_->slab_end(*next));
      const SlabVerdicts verdicts =
          searcher_.gpu_->search_slab(*next, gpu_plan, plan_.folding, gpu_ranks ? best_count_ : 0);
      for (const SlabVerdicts::Ranked& ranked : verdicts.best) on_ranked_(ranked);
      const auto finish_block = [&](Task& task, u32 block) {
        Bits accepted = verdicts.accepted(block);
        Bits undecided = verdicts.left_to_host(block);
        if (!gpu_plan.is_exact()) undecided |= std::exchange(accepted, {});
        on_block(task, task.search.matches(accepted, undecided), gpu_ranks ? accepted : Bits());
      };
      const runtime::StageTimer timer(chooser_.counters(), "finish");
      if (!run_tasks({next, end}, blocks_per_task, on_task, finish_block)) return false;
      next = end;
    }
    return true;
  }

 private:
  bool run_tasks(std::span<const u32> blocks, std::size_t blocks_per_task, const OnTask& on_task,
                 const std::function<void(Task&, u32 block)>& search_block) {
    // Files are checked by the threads of the arena.
    const bool is_serial = !plan_.must_exist &&
                           (blocks.size() <= kBlocksForOneThread || chooser_.threads().size() == 1);
    const std::size_t in_flight = is_serial ? 1 : kTasksPerThread * chooser_.threads().size();
    if (tasks_.size() < in_flight) tasks_.resize(in_flight);
    std::size_t started = 0;
    std::atomic<bool> stopped = false;

    // Tasks end in order, so the one that started `in_flight` turns ago is free.
    const auto start = [&]() -> Task* {
      if (blocks.empty() || stopped) return nullptr;
      std::unique_ptr<Task>& task = tasks_[started++ % in_flight];
      if (!task) task = std::make_unique<Task>(*searcher_.file_, plan_, filter_);
      task->blocks = blocks.first(std::min(blocks_per_task, blocks.size()));
      blocks = blocks.subspan(task->blocks.size());
      return task.get();
    };
    const auto search = [&](Task* task) {
      task->text.ends.clear();
      task->keys.clear();
      task->count = 0;
      for (const u32 block : task->blocks) {
        task->search.block().open(block);
        search_block(*task, block);
      }
      return task;
    };
    const auto end = [&](Task* task) {
      if (!stopped && !on_task(*task)) stopped = true;
    };

    if (is_serial) {
      while (Task* task = start()) end(search(task));
      return !stopped;
    }
    const auto start_or_stop = [&](tbb::flow_control& flow) {
      Task* task = start();
      if (task == nullptr) flow.stop();
      return task;
    };
    chooser_.threads().run([&] {
      const runtime::QuickStart quick_start;
      using tbb::filter_mode;
      tbb::parallel_pipeline(
          in_flight, tbb::make_filter<void, Task*>(filter_mode::serial_in_order, start_or_stop) &
                         tbb::make_filter<Task*, Task*>(filter_mode::parallel, search) &
                         tbb::make_filter<Task*, void>(filter_mode::serial_in_order, end));
    });
    return !stopped;
  }

  const Searcher& searcher_;
  runtime::DeviceChooser& chooser_;
  finding::Plan plan_;
  BlockFilter filter_;
  std::vector<std::unique_ptr<Task>> tasks_;
  std::size_t best_count_ = 0;
  std::function<void(const SlabVerdicts::Ranked&)> on_ranked_;
};

Searcher::Searcher(Device device, std::unique_ptr<const IndexFile> file, std::size_t slab_bytes)
    : device_(std::move(device)), file_(std::move(file)) {
  // The CPU has searched every block long before a GPU would be open.
  runtime::DeviceChooser& chooser = Access::chooser(device_);
  if (!chooser.is_auto() && !chooser.resident()->is_cpu()) {
    gpu_ = std::make_unique<GpuIndex>(*file_, chooser.resident(), slab_bytes);
  }
}

Searcher::~Searcher() = default;

bool Searcher::search(const PathQuery& query, const LineSink& matches) const {
  return Scan(*this, query)
      .run(
          kBlocksPerPrintedTask,
          [&](Task& task, const Bits& found, const Bits&) {
            task.search.block().append_to(task.text, found, query.terminator);
          },
          [&](Task& task) {
            return matches({{task.text.text.data(), task.text.size()}, task.text.ends});
          });
}

u64 Searcher::count(const PathQuery& query) const {
  u64 total = 0;
  Scan(*this, query)
      .run(
          kBlocksPerTask,
          [](Task& task, const Bits& found, const Bits&) { task.count += found.count(); },
          [&](Task& task) {
            total += task.count;
            return true;
          });
  return total;
}

std::optional<u64> Searcher::rank(const PathQuery& query, u64 limit, const LineSink& best,
                                  const std::stop_token& stop) const {
  runtime::DeviceChooser& chooser = Access::chooser(device_);
  const std::size_t k = std::min(limit, u64{file_->header().blocks} * kMaxBlockPaths);
  u64 total = 0;
  std::vector<u64> keys;
  // Once k keys are known, a worse one need not even be made.
  std::atomic<u64> worst = ~u64{0};
  const auto keep_best_keys = [&] {
    chooser.threads().run([&] { keep_best(keys, k, *chooser.cpu()); });
  };

  Scan scan(*this, query);
  scan.want_best(k, [&](const SlabVerdicts::Ranked& ranked) {
    keys.push_back(rank_key(ranked.tier_and_size, ranked.block, ranked.path));
  });
  const std::vector<finding::Tier> best_tiers = scan.best_tiers();
  const auto rank_block = [&](Task& task, const Bits& found, const Bits& ranked) {
    task.count += found.count();
    if (k == 0) return;
    task.search.rank(found - ranked, best_tiers[task.search.block().number()], worst, task.keys);
  };
  const auto collect = [&](Task& task) {
    total += task.count;
    keys.insert(keys.end(), task.keys.begin(), task.keys.end());
    if (keys.size() >= 2 * k + kSpareKeys) {
      keep_best_keys();
      worst = keys.back();
    }
    return !stop.stop_requested();
  };
  if (stop.stop_requested() || !scan.run(kBlocksPerTask, rank_block, collect)) return std::nullopt;

  const runtime::StageTimer timer(chooser.counters(), "rank");
  keep_best_keys();
  deliver_ranked(keys, query.terminator, best);
  return total;
}

// Paths are unpacked in the index's order, so that each block is opened once.
void Searcher::deliver_ranked(std::span<const u64> keys, char terminator,
                              const LineSink& best) const {
  const auto number_of = [](u64 key) { return static_cast<u32>(key); };
  std::vector<u64> numbers_and_ranks(keys.size());
  for (std::size_t rank = 0; rank < keys.size(); ++rank) {
    numbers_and_ranks[rank] = u64{number_of(keys[rank])} << 32 | rank;
  }
  if (keys.size() < kKeysWorthASubmit) {
    std::ranges::sort(numbers_and_ranks);
  } else {
    lockstep::sort(device_, std::span(numbers_and_ranks));
  }

  std::vector<PathText> texts;
  std::vector<std::string_view> by_rank(keys.size());
  Block block(*file_);
  for (std::size_t next = 0; next < keys.size();) {
    const auto block_at = [&](std::size_t i) {
      return (numbers_and_ranks[i] >> 32) / kMaxBlockPaths;
    };
    Bits chosen;
    for (std::size_t i = next; i < keys.size() && block_at(i) == block_at(next); ++i) {
      chosen.add((numbers_and_ranks[i] >> 32) % kMaxBlockPaths);
    }
    block.open(static_cast<u32>(block_at(next)));
    // Its slack keeps the text on the heap, where it stays put when `texts` grows.
    PathText& text = texts.emplace_back();
    block.append_to(text, chosen, terminator);
    u32 start = 0;
    for (const u32 end : text.ends) {
      by_rank[static_cast<u32>(numbers_and_ranks[next++])] = {&text.text[start], end - start};
      start = end;
    }
  }

  PathText batch;
  for (const std::string_view& path : by_rank) {
    batch.text += path;
    batch.ends.push_back(static_cast<u32>(batch.text.size()));
    if (batch.text.size() < kRankedBytesPerCall && &path != &by_rank.back()) continue;
    if (!best({batch.text, batch.ends})) return;
    batch.text.clear();
    batch.ends.clear();
  }
}

}  // namespace lockstep::indexing
