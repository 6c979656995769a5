#include "algorithms/dedup/cpu/dedup.h"

#include <oneapi/tbb/task_arena.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <mutex>

#include "algorithms/hash/seed.h"
#include "runtime/cpu/pipeline.h"
#include "runtime/errors.h"

namespace lockstep::dedup {
namespace {

using lines::LineSpan;
using lines::SeekableText;

// Small enough to stay in a core's L2 cache from input to output.
constexpr std::size_t kBlockBytes = std::size_t{128} << 10;
// One page table covers 2 MiB. With smaller blocks, threads would contend for its lock on page
// faults.
constexpr std::size_t kMappedBlockBytes = std::size_t{2} << 20;
constexpr std::size_t kBlocksPerStreamChunk = 16;
// Enough blocks in flight to keep the other threads busy while one rehashes or takes page faults.
constexpr std::size_t kBlocksPerThread = 16;
constexpr std::size_t kMappedBlocksPerThread = 4;
// More would only wait for the serial stages, and their buffers would leave the cache.
constexpr std::size_t kMostBlocks = 64;
constexpr unsigned kMaxTables = 8;

enum Stage { kRead, kFilter, kDedup, kOutput, kStageCount };

// Accumulates each stage's time within a block, which avoids the shared counters' lock.
struct Stopwatch {
  void start() { last = runtime::seconds_now(); }
  void lap(Stage stage) {
    const double now = runtime::seconds_now();
    seconds[stage] += now - std::exchange(last, now);
  }

  double last = 0;
  double seconds[kStageCount] = {};
};

}  // namespace

struct alignas(64) CpuDedup::Block {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::vector<char> buffer;
  std::string_view text;
  std::vector<LineSpan> lines;
  std::vector<std::vector<HashedLine>> lines_by_table;
  std::vector<StoredLine*> stored;  // Null for a repeat.
  std::vector<char> output;
  std::vector<std::uint32_t> output_ends;
  // Rethrown in the output stage, so that all earlier results are delivered first.
  std::exception_ptr failure;
  Stopwatch stopwatch;
};

CpuDedup::CpuDedup(const Settings& settings, unsigned threads, runtime::Counters& counters)
    : settings_(settings),
      seed_(hashing::process_seed()),
      counters_(counters),
      threads_(threads),
      blocks_(std::min(kBlocksPerThread * threads, kMostBlocks)) {
  while (tables_.size() < std::min(threads, kMaxTables)) tables_.emplace_back(settings.count);
  for (Block& block : blocks_) block.lines_by_table.resize(tables_.size());
}

CpuDedup::~CpuDedup() = default;

std::size_t CpuDedup::block_bytes(bool mapped) const {
  if (settings_.chunk_bytes != 0) return settings_.chunk_bytes;
  return mapped ? kMappedBlockBytes : kBlockBytes;
}

void CpuDedup::prepare(Block& block, const SeekableText& text, Reading reading) const {
  block.stopwatch.start();
  block.text = {};
  block.lines.clear();
  try {
    const lines::OwnedLines owned =
        lines_starting_in(text, block.begin, block.end, reading.separator, block.buffer);
    block.text = owned.text;
    if (owned.next_is_too_long) lines::throw_line_too_long(text.name);
  } catch (const Error&) {
    block.failure = std::current_exception();
  }
  block.stopwatch.lap(kRead);

  if (reading.filter != nullptr) {
    reading.filter->choose(block.text, reading.separator, block.lines);
  } else {
    lines::split_lines(block.text, reading.separator, block.lines);
  }
  block.stopwatch.lap(kFilter);
  hash_lines(block);
  block.stopwatch.lap(kDedup);
}

void CpuDedup::hash_lines(Block& block) const {
  for (auto& share : block.lines_by_table) share.clear();
  block.stored.resize(block.lines.size());
  const std::uint64_t tables = tables_.size();
  std::uint32_t index = 0;
  for (const LineSpan line : block.lines) {
    const std::uint64_t hash =
        (XXH3_64bits_withSeed(block.text.data() + line.start, line.size, seed_) &
         settings_.hash_bits_kept) |
        settings_.hash_bits_set;
    block.lines_by_table[((hash >> 32) * tables) >> 32].push_back(
        {static_cast<std::uint32_t>(hash), index++, line.start, line.size});
  }
}

void CpuDedup::gather(Block& block) const {
  block.stopwatch.start();
  block.output_ends.clear();
  std::size_t most_bytes = 0;
  for (const LineSpan line : block.lines) most_bytes += line.size + 1;
  if (block.output.size() < most_bytes) block.output.resize(most_bytes);
  std::uint32_t end = 0;
  for (std::size_t i = 0; i < block.lines.size(); ++i) {
    if (block.stored[i] == nullptr) continue;
    const LineSpan line = block.lines[i];
    std::memcpy(&block.output[end], block.text.data() + line.start, line.size);
    end += line.size;
    block.output[end++] = settings_.terminator;
    block.output_ends.push_back(end);
  }
  block.stopwatch.lap(kDedup);
}

bool CpuDedup::deliver(Block& block, const LineSink& sink) {
  block.stopwatch.start();
  distinct_lines_ += block.output_ends.size();
  check_distinct_lines(distinct_lines_);
  if (settings_.count) {
    std::ranges::copy_if(block.stored, std::back_inserter(in_order_), std::identity());
  }
  const std::size_t bytes = block.output_ends.empty() ? 0 : block.output_ends.back();
  const bool proceeds =
      sink({{block.output.data(), bytes}, block.output_ends, block.end - block.begin});
  if (proceeds && block.failure) std::rethrow_exception(block.failure);
  // A rare long line should not leave every block with buffers of its size.
  if (block.text.size() > 2 * kMappedBlockBytes) {
    block.buffer = std::vector<char>();
    block.output = std::vector<char>();
  }
  block.stopwatch.lap(kOutput);
  return proceeds;
}

bool CpuDedup::add_seekable(const SeekableText& text, Reading reading, const LineSink& sink) {
  using runtime::PipelineStage;
  std::atomic<bool> stopped = false;
  std::uint64_t next = 0;
  const std::size_t step = block_bytes(text.mapping != nullptr);

  // A LIFO free list: the block freed last is still cached, and unused blocks never allocate.
  std::mutex idle_mutex;
  std::vector<Block*> idle;
  const std::size_t in_flight =
      std::min(blocks_.size(),
               threads_ * (text.mapping != nullptr ? kMappedBlocksPerThread : kBlocksPerThread));
  for (std::size_t i = in_flight; i-- > 0;) idle.push_back(&blocks_[i]);

  const auto start_block = [&]() -> Block* {
    if (next >= text.size || stopped) return nullptr;
    const std::lock_guard lock(idle_mutex);
    Block* block = idle.back();
    idle.pop_back();
    block->begin = next;
    block->end = next = std::min(next + step, text.size);
    return block;
  };
  std::vector<PipelineStage> stages;
  const auto then = [&](PipelineStage::Mode mode, auto stage) {
    stages.push_back({mode, [stage](void* block) { stage(*static_cast<Block*>(block)); }});
  };

  then(PipelineStage::Parallel, [&](Block& block) { prepare(block, text, reading); });
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    then(PipelineStage::InOrder, [this, table](Block& block) {
      if (block.lines_by_table[table].empty()) return;
      block.stopwatch.start();
      tables_[table].add(block.text.data(), block.lines_by_table[table], block.stored);
      block.stopwatch.lap(kDedup);
    });
  }
  then(PipelineStage::Parallel, [&](Block& block) { gather(block); });
  then(PipelineStage::InOrder, [&](Block& block) {
    if (!stopped && !deliver(block, sink)) stopped = true;
    const std::lock_guard lock(idle_mutex);
    idle.push_back(&block);
  });

  // Isolated, so that a thread that waits here cannot steal one of the caller's own tasks.
  tbb::this_task_arena::isolate([&] { runtime::run_pipeline(in_flight, start_block, stages); });
  return !stopped;
}

bool CpuDedup::add(lines::Source& source, Reading reading, const LineSink& sink) {
  bool proceeds = true;
  if (const std::optional<SeekableText> text = source.take_seekable()) {
    proceeds = add_seekable(*text, reading, sink);
  }
  while (proceeds) {
    std::string_view chunk;
    {
      const runtime::StageTimer timer(counters_, "read");
      chunk = source.next_lines(kBlocksPerStreamChunk * block_bytes(false), reading.separator);
    }
    if (chunk.empty()) break;
    proceeds = add_seekable(SeekableText::in_memory(source.name(), chunk), reading, sink);
  }

  const char* names[kStageCount] = {"read", reading.filter != nullptr ? "search" : "split", "dedup",
                                    "output"};
  for (int stage = 0; stage < kStageCount; ++stage) {
    double seconds = 0;
    for (Block& block : blocks_) seconds += std::exchange(block.stopwatch.seconds[stage], 0);
    counters_.add_time(names[stage], seconds);
  }
  return proceeds;
}

void CpuDedup::for_each_count(const CountVisitor& visit) const {
  for (StoredLine* line : in_order_) visit(line->text(), line->count());
}

}  // namespace lockstep::dedup
