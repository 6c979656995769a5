// An index on a GPU, in slabs of unpacked blocks. A slab is uploaded when a search first needs it,
// and stays while there is room.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "apps/find/gpu/query_plan.h"
#include "apps/find/index/format/bits.h"
#include "apps/find/index/format/index_file.h"

namespace lockstep::indexing {

// What one submit found.
class SlabVerdicts {
 public:
  Bits accepted(u32 block) const { return of_block(accepted_, block); }
  Bits left_to_host(u32 block) const { return of_block(left_to_host_, block); }

  struct Ranked {
    u32 block;
    u32 path;
    u32 tier_and_size;
  };
  // The best of the accepted paths, if they were asked for.
  std::vector<Ranked> best;

 private:
  friend class GpuIndex;
  Bits of_block(const std::vector<u64>& words, u32 block) const;

  u32 first_block_ = 0;
  std::span<const u32> first_lanes_;
  std::vector<u64> accepted_;
  std::vector<u64> left_to_host_;
};

class GpuIndex {
 public:
  // Zero for `slab_bytes` suits the device.
  GpuIndex(const IndexFile& file, std::shared_ptr<runtime::Context> gpu, std::size_t slab_bytes);

  // `earlier` is another state of the index. It gives up all that it holds on the GPU.
  void take_unchanged_slabs(GpuIndex& earlier);

  // One past the last block of the slab that holds `block`.
  u32 slab_end(u32 block) const;

  SlabVerdicts search_slab(u32 block, const finding::GpuPlan& plan, finding::Folding folding,
                           std::size_t best_count);

 private:
  struct Loaded;
  struct Slab {
    u32 first_block = 0;
    std::vector<u32> first_lanes = {0};  // Of each block, and of one more.
    bool is_ascii = true;
    std::shared_ptr<const Loaded> loaded = {};

    u32 end_block() const { return first_block + static_cast<u32>(first_lanes.size()) - 1; }
  };

  bool has_same_paths(const Slab& slab, const GpuIndex& other, const Slab& others) const;
  std::size_t slab_of(u32 block) const;
  std::shared_ptr<const Loaded> load(const Slab& slab, finding::Folding folding,
                                     runtime::Recorder& recorder) const;

  const IndexFile& file_;
  std::shared_ptr<runtime::Context> gpu_;
  std::vector<Slab> slabs_;
  std::size_t resident_bytes_ = 0;
  std::mutex mutex_;
};

}  // namespace lockstep::indexing
