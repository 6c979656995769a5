// What an index was made from, and how those sources stood at the time.
#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

#include "apps/find/index/format/index_file.h"
#include "lockstep/index.h"

namespace lockstep::indexing {

// Adding, removing or renaming a folder's entry changes its stamp, and so does writing a file.
struct Stamp {
  static Stamp of(const struct stat& status);
  // Follows a link. All zeros if the path cannot be reached.
  static Stamp of_path(const std::string& path);

  u64 device = 0;
  u64 inode = 0;
  u64 changed_ns = 0;
  u64 modified_ns = 0;

  bool operator==(const Stamp&) const = default;
};

// Index files hold these values.
enum class Reading : u8 {
  Complete = 0,
  Unsettled = 1,  // A later change could have left the stamp as it is.
  Failed = 2,
  NotEntered = 3,  // Out of bounds. Only the device and the inode matter.
};

// A folder, a list, or a root that is a file.
struct Watched {
  std::string path;
  Stamp stamp;
  Reading reading;
};

// An indexed folder that lay on a mounted file system, and where that was mounted, links resolved.
struct Mounted {
  std::string folder;
  std::string mount_point;

  bool operator==(const Mounted&) const = default;
};

struct Recipe {
  static Recipe read(const IndexFile& file);
  std::string to_bytes() const;

  IndexSources sources;          // With absolute paths, and "-" for a list that was a pipe.
  std::vector<Watched> watched;  // In byte order of their paths.
  // Each root as it was given, which is what the exclusions are matched against.
  std::vector<std::string> root_spellings = {};
  std::vector<Mounted> mounted = {};  // Format 1 has none.
};

}  // namespace lockstep::indexing
