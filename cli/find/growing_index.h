// The paths that the picker ranks: one index, or those that a crawl or a pipe is still bringing.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/index.h"

namespace lockstep::cli {

// One thread at a time may use it.
class GrowingIndex {
 public:
  // Passes on distinct paths that end with NUL, until the sink says to stop.
  using Gather = std::function<void(const LineSink& paths)>;

  // The index must outlive this.
  explicit GrowingIndex(const PathIndex& whole) : whole_(&whole) {}
  // Runs `gather` on a thread that may outlive this, if it is waiting for input.
  GrowingIndex(const Device& device, Gather gather);
  GrowingIndex(const GrowingIndex&) = delete;
  GrowingIndex& operator=(const GrowingIndex&) = delete;
  ~GrowingIndex();

  // Takes in what has arrived, and says whether that changed anything. Throws what `gather` threw.
  bool update();

  bool is_complete() const { return whole_ != nullptr || is_complete_; }
  std::uint64_t size() const;
  // As `PathIndex::rank`.
  std::optional<std::uint64_t> rank(const PathQuery& query, std::uint64_t limit,
                                    const LineSink& best, const std::stop_token& stop) const;

 private:
  struct Arrivals;

  const PathIndex* whole_ = nullptr;
  std::shared_ptr<Arrivals> arrivals_;
  std::vector<std::shared_ptr<const PathIndex>> shards_;
  std::uint64_t paths_taken_ = 0;
  bool is_complete_ = false;
};

// For a list that is made of results. It starts with an empty entry, so that no path is taken for
// a byte order mark.
inline std::string empty_path_list() { return {'\0'}; }

inline PathIndex index_of_list(const Device& device, const std::string& list) {
  return {device, TextInput::memory(list), ListFormat::NulSeparated};
}

}  // namespace lockstep::cli
