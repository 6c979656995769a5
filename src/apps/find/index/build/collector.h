// Reads an index's sources into a sorter, and notes how they stood.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "apps/find/index/build/absent_folders.h"
#include "apps/find/index/build/path_sorter.h"
#include "apps/find/index/format/recipe.h"

namespace lockstep::indexing {

// The folders of an earlier index, for a refresh to reuse. The journal is left out, since the
// stamps are older than it.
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
  using BeforeFolder = std::function<void(const std::string& folder, bool follow_link)>;

  // `recipe` has sources, with absolute roots, and their spellings.
  Collector(Device device, Recipe recipe, const IndexListeners& listeners, PathSorter& paths);

  void add_roots(const Bounds& bounds, const KnownFolders& known, const AbsentFolders& absent,
                 const BeforeFolder& before_folder);
  // Takes over all that an earlier index says of these folders.
  void keep_absent(const Bounds& bounds, const AbsentFolders& absent, const IndexFile& file,
                   const Recipe& earlier);
  void add_lists();
  void add_list(TextInput list, ListFormat format);

  Recipe finish();
  u64 folders_read() const { return folders_read_; }

 private:
  finding::FolderListing list_folder(const Bounds& bounds, const Bounds::Root& root,
                                     const std::string& path, const KnownFolders& known,
                                     const BeforeFolder& before_folder);
  void watch(const std::string& path, const Stamp& stamp, Reading reading);
  void report_progress(std::size_t more_paths);

  Device device_;
  const IndexListeners& listeners_;
  PathSorter& paths_;
  Recipe recipe_;
  u64 start_ns_;
  u64 paths_read_ = 0;
  std::atomic<u64> folders_read_ = 0;
  std::mutex watched_mutex_;
};

}  // namespace lockstep::indexing
