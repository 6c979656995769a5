// Which paths below its roots an index takes in: by the exclusions, and by what is mounted where.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apps/find/index/format/recipe.h"
#include "apps/find/query/plan.h"

namespace lockstep::indexing {

// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
// For an absolute path.
std::string parent_of(const std::string& path);

class Bounds {
 public:
  struct Root {
    std::string path;
    std::string spelling;
    std::string resolved;  // Without links. Empty if it cannot be reached.
    u64 device = 0;
  };

  // Only the recipe's sources and their spellings count.
  explicit Bounds(const Recipe& recipe);

  const std::vector<Root>& roots() const { return roots_; }
  // The innermost one that holds `path`, or null.
  const Root* root_of(std::string_view path) const;

  bool keeps(const Root& root, std::string_view path) const;
  // For a folder that is kept.
  bool enters(const Root& root, const std::string& folder, u64 device) const;
  void drop_excluded(const Root& root, const std::string& folder,
                     finding::FolderListing& listing) const;

  // The mount points of the roots and of the folders below them that are one, by folder.
  const std::map<std::string, std::string>& mount_points() const { return mount_points_; }
  // The device at each of those folders.
  const std::map<std::string, u64>& mounts() const { return mounted_devices_; }

 private:
  // A folder of the tree, and the folder of a file system that it shows.
  struct View {
    const Root* root;
    std::string path;
    u64 device;
    std::string source;
    // Of two views of one folder, the lower is the original: the wider mount, then the earlier.
    std::pair<std::size_t, std::size_t> precedence;
  };

  std::vector<View> views() const;
  void find_repeats(const std::vector<View>& views);

  std::vector<Root> roots_;
  bool one_file_system_;
  finding::Plan kept_;
  finding::Plan kept_by_absolute_patterns_;
  std::set<u64> pseudo_devices_;
  std::vector<runtime::os::Mount> mounts_;
  std::map<std::string, std::string> mount_points_;
  std::map<std::string, u64> mounted_devices_;
  std::map<std::string, std::string>
      repeats_;  // Each bind mount that is skipped, and its original.
};

}  // namespace lockstep::indexing
