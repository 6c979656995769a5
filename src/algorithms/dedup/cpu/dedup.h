// Dedup on the CPU: blocks of text flow through a pipeline. Reading, filtering and hashing are
// parallel stages. The set of lines is sharded by hash, and each shard is a serial, in-order stage,
// so the first occurrence wins with no locks or atomics.
#pragma once

#include <deque>
#include <vector>

#include "algorithms/dedup/cpu/line_table.h"
#include "algorithms/dedup/settings.h"
#include "algorithms/lines/source.h"
#include "runtime/counters.h"

namespace lockstep::dedup {

class CpuDedup {
 public:
  CpuDedup(const Settings& settings, unsigned threads, runtime::Counters& counters);
  ~CpuDedup();

  // Uses the threads of the arena that it is called in. Returns false if the sink stopped it.
  bool add(lines::Source& source, Reading reading, const LineSink& sink);

  void for_each_count(const CountVisitor& visit) const;

 private:
  struct Block;

  std::size_t block_bytes(bool mapped) const;
  bool add_seekable(const lines::SeekableText& text, Reading reading, const LineSink& sink);
  void prepare(Block& block, const lines::SeekableText& text, Reading reading) const;
  void hash_lines(Block& block) const;
  void gather(Block& block) const;
  bool deliver(Block& block, const LineSink& sink);

  Settings settings_;
  std::uint64_t seed_;
  runtime::Counters& counters_;
  unsigned threads_;
  std::vector<CpuLineTable> tables_;
  std::vector<Block> blocks_;
  std::deque<StoredLine*> in_order_;  // Only when counting.
  std::uint64_t distinct_lines_ = 0;
};

}  // namespace lockstep::dedup
