// The folders below an index's roots: which entries have changed, and what lies there now.
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "apps/find/index/build/bounds.h"
#include "apps/find/index/watch/editor.h"
#include "apps/find/index/watch/folder_watches.h"

namespace lockstep::indexing {

class WatchedTree {
 public:
  WatchedTree(std::size_t most_watches, WarningHandler on_warning)
      : watches_(most_watches), on_warning_(std::move(on_warning)) {}

  FolderWatches& watches() { return watches_; }

  // These two are for any thread. Once a folder could not be watched, only rescans see all changes.
  void watch(const std::string& folder, bool follow_link);
  bool is_blind() const;

  struct News {
    bool were_events_lost = false;
    bool has_root_changed = false;
  };
  // Adds the entries that have changed to `touched`.
  News read_events(const Bounds* bounds, std::set<std::string>& touched);

  // Makes the index agree with the disk at these paths and below them.
  void update(const std::set<std::string>& touched, const Bounds& bounds, Editor& editor);

 private:
  bool may_have_changed_access(const std::string& folder) const;
  KindsByPath read_tree(const std::string& top, const Bounds& bounds, const Bounds::Root& root);

  FolderWatches watches_;
  WarningHandler on_warning_;
  mutable std::mutex mutex_;
  bool is_blind_ = false;
  bool has_given_up_ = false;
  std::set<std::string> barred_;  // Folders that refused access, and their parents.
};

}  // namespace lockstep::indexing
