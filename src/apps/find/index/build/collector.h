// Reads an index's sources into a sorter, and notes how they stood.
#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "apps/find/index/build/path_sorter.h"
#include "apps/find/index/format/recipe.h"
#include "apps/find/query/plan.h"

namespace lockstep::indexing {

// The folders of an earlier index, for a refresh to reuse.
class KnownFolders {
 public:
  KnownFolders() = default;
  KnownFolders(const IndexFile& file, const Recipe& recipe);

  // Null unless the folder was read whole under this stamp.
  const finding::FolderListing* find(const std::string& path, const Stamp& stamp) const;

 private:
  struct Known {
    Stamp stamp;
    finding::FolderListing listing;
  };
  std::unordered_map<std::string, Known> folders_;
};

class Collector {
 public:
  Collector(Device device, const IndexSources& sources, const IndexListeners& listeners,
            PathSorter& paths);

  void add_roots(const KnownFolders& known);
  void add_lists();
  void add_list(TextInput list, ListFormat format);

  Recipe finish();
  u64 folders_read() const { return folders_read_; }

 private:
  finding::FolderListing list_folder(const std::string& path, bool is_root, u64 root_device,
                                     const KnownFolders& known);
  void watch(const std::string& path, const Stamp& stamp, Reading reading);
  void report_progress(std::size_t more_paths);

  Device device_;
  const IndexListeners& listeners_;
  PathSorter& paths_;
  Recipe recipe_;
  finding::Plan kept_;
  std::set<u64> pseudo_devices_;
  u64 start_ns_;
  u64 paths_read_ = 0;
  std::atomic<u64> folders_read_ = 0;
  std::mutex watched_mutex_;
};

}  // namespace lockstep::indexing
