// Reads folders at paths of any length.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::finding {

struct FolderEntry {
  std::size_t name_start;
  std::uint32_t name_size;
  bool is_folder;  // False for a link to one.
};

struct FolderListing {
  std::string names;
  std::vector<FolderEntry> entries;  // In byte order of their names.
  int error_number = 0;              // Why the listing is incomplete, if it is.

  std::string_view name_of(FolderEntry entry) const {
    return {names.data() + entry.name_start, entry.name_size};
  }
};

FolderListing read_folder(const std::string& path, bool follow_link);

// Whether `path` leads to a folder. Throws if it names nothing at all.
bool is_folder_or_throw(const std::string& path);

}  // namespace lockstep::finding
