// The system's watches on a set of folders, by path. Any thread may use it.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/cpu/descriptor.h"
#include "runtime/os/os.h"

namespace lockstep::indexing {

class FolderWatches {
 public:
  struct Event {
    runtime::os::FolderEvent::Kind kind;
    std::string path;
  };

  // It refuses more than `most_watches` as the system would.
  explicit FolderWatches(std::size_t most_watches);

  // Readable when there are events. Negative if the system has none to give.
  int descriptor() const { return events_.number(); }

  // Returns zero, or the errno of the failure.
  int add(const std::string& folder, bool follow_link, bool sees_writes = false);
  bool has(const std::string& folder) const;
  // The folder and all below it.
  void remove_tree(const std::string& folder);

  // `end_round` removes the folders that were not added again since `start_round`.
  void start_round();
  void end_round();

  std::vector<Event> read();

 private:
  struct Watch {
    int number;
    unsigned round;
  };
  using ByPath = std::map<std::string, Watch>;

  ByPath::iterator remove(ByPath::iterator folder);

  runtime::Descriptor events_;
  int open_failure_;
  std::size_t most_watches_;
  mutable std::mutex mutex_;
  ByPath by_path_;
  // Links and mounts can give a folder several paths, and so can a rename, for a moment.
  std::unordered_multimap<int, ByPath::iterator> by_number_;
  unsigned round_ = 0;
};

}  // namespace lockstep::indexing
