#include "apps/find/index/search/searcher.h"

#include <algorithm>
#include <atomic>

#include "apps/find/index/format/gram_filter.h"
#include "apps/find/index/search/cpu/block_search.h"
#include "apps/find/index/search/gpu/index.h"
#include "apps/find/index/search/text_memory.h"
#include "lockstep/sort.h"
#include "runtime/access.h"
#include "runtime/cpu/brief_threads.h"
#include "runtime/cpu/pipeline.h"
#include "runtime/cpu/quick_start.h"

namespace lockstep::indexing {
namespace {

using runtime::Access;

// Starting a thread takes about as long as searching this many blocks.
constexpr std::size_t kBlocksForOneThread = 160;
// A task takes fewer blocks when each gives much text, so that the text stays in the cache.
constexpr std::size_t kFewestBlocksPerTask = 4;
constexpr std::size_t kMostBlocksPerTask = 32;
constexpr std::size_t kTextBytesPerTask = std::size_t{128} << 10;
// Each call of a sink may wake the reader of a pipe, so small results wait for more, but not long.
constexpr std::size_t kBytesWorthACall = std::size_t{32} << 10;
constexpr double kLongestWaitForMore = 0.002;
constexpr std::size_t kTasksPerThread = 2;
constexpr std::size_t kSpareKeys = 1024;
constexpr std::size_t kKeysWorthASubmit = 2048;
constexpr std::size_t kRankedBytesPerCall = std::size_t{1} << 20;

// Some consecutive blocks, and what came of them. Tasks are reused, and their buffers with them.
struct Task {
  Task(const IndexFile& file, const finding::Plan& plan, const BlockFilter& filter,
       TextMemory& memory)
      : search(file, plan, filter), text{std::pmr::string(&memory), {}} {}

  std::span<const u32> blocks;
  BlockSearch search;
  PathText text;
  u64 count = 0;
  std::vector<u64> keys;
};

// Leaves the k lowest keys, in any order but with the highest last.
void keep_best(std::vector<u64>& keys, std::size_t k) {
  k = std::min(k, keys.size());
  if (k != 0) std::ranges::nth_element(keys, keys.begin() + static_cast<std::ptrdiff_t>(k - 1));
  keys.resize(k);
}

void append_text(const PathText& more, PathText& paths) {
  const auto start = static_cast<u32>(paths.size());
  paths.text.resize(start);
  paths.text.append(more.text.data(), more.size());
  for (const u32 end : more.ends) paths.ends.push_back(start + end);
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
  bool run(const OnBlock& on_block, const OnTask& on_task) {
    const std::vector<u32>& candidates = filter_.candidates();
    if (!searcher_.gpu_) {
      chooser_.counters().latest_on_gpu = false;
      const runtime::StageTimer timer(chooser_.counters(), "search");
      return run_tasks(candidates, on_task,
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
      if (!run_tasks({next, end}, on_task, finish_block)) return false;
      next = end;
    }
    return true;
  }

 private:
  bool run_tasks(std::span<const u32> blocks, const OnTask& on_task,
                 const std::function<void(Task&, u32 block)>& search_block) {
    runtime::ThreadPool& pool = chooser_.threads();
    // Asking the disk about one block's paths is work for all threads.
    const auto threads = static_cast<unsigned>(
        plan_.must_exist
            ? pool.size()
            : std::min<std::size_t>(pool.size(), 1 + blocks.size() / kBlocksForOneThread));
    const std::size_t in_flight = threads == 1 ? 1 : kTasksPerThread * threads;
    if (tasks_.size() < in_flight) tasks_.resize(in_flight);
    std::size_t started = 0;
    std::atomic<bool> stopped = false;
    std::atomic<std::size_t> blocks_per_task = kFewestBlocksPerTask;

    // Tasks end in order, so the one that started `in_flight` turns ago is free.
    const auto start = [&]() -> void* {
      if (blocks.empty() || stopped) return nullptr;
      std::unique_ptr<Task>& task = tasks_[started++ % in_flight];
      if (!task) task = std::make_unique<Task>(*searcher_.file_, plan_, filter_, text_memory_);
      task->blocks = blocks.first(std::min(blocks_per_task.load(), blocks.size()));
      blocks = blocks.subspan(task->blocks.size());
      return task.get();
    };
    const auto search = [&](void* item) {
      auto* const task = static_cast<Task*>(item);
      task->text.ends.clear();
      task->keys.clear();
      task->count = 0;
      for (const u32 block : task->blocks) {
        task->search.block().open(block);
        search_block(*task, block);
      }
    };
    const auto end = [&](void* item) {
      auto* const task = static_cast<Task*>(item);
      const std::size_t fitting = task->blocks.size() * kTextBytesPerTask / (task->text.size() + 1);
      blocks_per_task = std::clamp(std::min(fitting, 2 * task->blocks.size()), kFewestBlocksPerTask,
                                   kMostBlocksPerTask);
      if (!stopped && !on_task(*task)) stopped = true;
    };

    if (!plan_.must_exist && (threads == 1 || !pool.has_started())) {
      runtime::run_on_brief_threads(threads, in_flight, start, search, end);
      return !stopped;
    }
    pool.run([&] {
      const runtime::QuickStart quick_start;
      using runtime::PipelineStage;
      const PipelineStage stages[] = {{PipelineStage::Parallel, search},
                                      {PipelineStage::InOrder, end}};
      runtime::run_pipeline(in_flight, start, stages);
    });
    return !stopped;
  }

  const Searcher& searcher_;
  runtime::DeviceChooser& chooser_;
  finding::Plan plan_;
  BlockFilter filter_;
  TextMemory text_memory_;
  std::vector<std::unique_ptr<Task>> tasks_;
  std::size_t best_count_ = 0;
  std::function<void(const SlabVerdicts::Ranked&)> on_ranked_;
};

Searcher::Searcher(Device device, std::unique_ptr<const IndexFile> file, std::size_t slab_bytes)
    : device_(std::move(device)), file_(std::move(file)), slab_bytes_(slab_bytes) {
  // The CPU has searched every block long before a GPU would be open.
  runtime::DeviceChooser& chooser = Access::chooser(device_);
  if (!chooser.is_auto() && !chooser.resident()->is_cpu()) {
    gpu_ = std::make_unique<GpuIndex>(*file_, chooser.resident(), slab_bytes);
  }
}

Searcher::Searcher(const Searcher& earlier, std::unique_ptr<const IndexFile> file)
    : Searcher(earlier.device_, std::move(file), earlier.slab_bytes_) {
  if (gpu_) gpu_->take_unchanged_slabs(*earlier.gpu_);
}

Searcher::~Searcher() = default;

bool Searcher::search(const PathQuery& query, const LineSink& matches) const {
  PathText waiting;
  std::optional<double> latest_call;
  const auto pass_on = [&](PathText& paths) {
    if (paths.size() != 0) latest_call = runtime::seconds_now();
    const bool goes_on = matches({{paths.text.data(), paths.size()}, paths.ends});
    paths.ends.clear();
    return goes_on;
  };
  const auto flush = [&] { return waiting.size() == 0 || pass_on(waiting); };
  const auto gather = [&](Task& task) {
    if (task.text.size() >= kBytesWorthACall) return flush() && pass_on(task.text);
    append_text(task.text, waiting);
    const bool can_wait = waiting.size() < kBytesWorthACall && latest_call &&
                          runtime::seconds_now() - *latest_call < kLongestWaitForMore;
    return can_wait || pass_on(waiting);
  };
  const auto append_found = [&](Task& task, const Bits& found, const Bits&) {
    task.search.block().append_to(task.text, found, query.terminator);
  };
  return Scan(*this, query).run(append_found, gather) && flush();
}

u64 Searcher::count(const PathQuery& query) const {
  u64 total = 0;
  Scan(*this, query)
      .run([](Task& task, const Bits& found, const Bits&) { task.count += found.count(); },
           [&](Task& task) {
             total += task.count;
             return true;
           });
  return total;
}

std::optional<u64> Searcher::rank(const PathQuery& query, u64 limit, const LineSink& best,
                                  const std::stop_token& stop) const {
  runtime::DeviceChooser& chooser = Access::chooser(device_);
  const std::size_t k = std::min(limit, u64{file_->blocks()} * kMaxBlockPaths);
  u64 total = 0;
  std::vector<u64> keys;
  // Once k keys are known, a worse one need not even be made.
  std::atomic<u64> worst = ~u64{0};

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
      keep_best(keys, k);
      worst = keys.back();
    }
    return !stop.stop_requested();
  };
  if (stop.stop_requested() || !scan.run(rank_block, collect)) return std::nullopt;

  const runtime::StageTimer timer(chooser.counters(), "rank");
  keep_best(keys, k);
  sort_keys(keys);
  deliver_ranked(keys, query.terminator, best);
  return total;
}

void Searcher::sort_keys(std::vector<u64>& keys) const {
  if (keys.size() < kKeysWorthASubmit) {
    std::ranges::sort(keys);
  } else {
    lockstep::sort(device_, std::span(keys));
  }
}

// Paths are unpacked in the index's order, so that each block is opened once.
void Searcher::deliver_ranked(std::span<const u64> keys, char terminator,
                              const LineSink& best) const {
  const auto number_of = [](u64 key) { return static_cast<u32>(key); };
  std::vector<u64> numbers_and_ranks(keys.size());
  for (std::size_t rank = 0; rank < keys.size(); ++rank) {
    numbers_and_ranks[rank] = u64{number_of(keys[rank])} << 32 | rank;
  }
  sort_keys(numbers_and_ranks);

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
