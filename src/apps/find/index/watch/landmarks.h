// The paths whose change calls for a rescan: the index itself, its lists, its roots, and the
// folders above them.
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "apps/find/index/watch/folder_watches.h"
#include "lockstep/index.h"

namespace lockstep::indexing {

class Landmarks {
 public:
  // `index` is absolute and has no links.
  explicit Landmarks(std::string index) : index_(std::move(index)) {}

  int descriptor() const { return watches_.descriptor(); }

  // For any thread. Returns false if some change could go unseen.
  bool watch(const IndexSources& sources);

  struct News {
    bool has_index_moved = false;  // Perhaps by the watcher's own hand.
    bool has_source_changed = false;
  };
  News read_events();

 private:
  std::string index_;
  FolderWatches watches_{~std::size_t{0}};
  std::mutex mutex_;
  std::set<std::string> paths_;
  std::set<std::string> roots_;
};

}  // namespace lockstep::indexing
