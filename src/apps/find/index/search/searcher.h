// The inside of a `PathIndex`: it spreads a query over the blocks, on the CPU or with a GPU.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "apps/find/index/format/index_file.h"
#include "lockstep/find.h"

namespace lockstep::indexing {

class GpuIndex;

class Searcher {
 public:
  // Results do not depend on `slab_bytes`; zero suits the device.
  Searcher(Device device, std::unique_ptr<const IndexFile> file, std::size_t slab_bytes = 0);
  // For a later state of `earlier`'s index. What a GPU holds of it is reused where it is unchanged.
  Searcher(const Searcher& earlier, std::unique_ptr<const IndexFile> file);
  ~Searcher();

  u64 size() const { return file_->paths(); }
  const IndexFile& file() const { return *file_; }

  bool search(const PathQuery& query, const LineSink& matches) const;
  u64 count(const PathQuery& query) const;
  std::optional<u64> rank(const PathQuery& query, u64 limit, const LineSink& best,
                          const std::stop_token& stop) const;

 private:
  class Scan;

  void sort_keys(std::vector<u64>& keys) const;
  void deliver_ranked(std::span<const u64> keys, char terminator, const LineSink& best) const;

  Device device_;
  std::unique_ptr<const IndexFile> file_;
  std::size_t slab_bytes_;
  std::unique_ptr<GpuIndex> gpu_;
};

}  // namespace lockstep::indexing
