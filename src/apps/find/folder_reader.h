// Reads folders at paths of any length.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cpu/descriptor.h"

namespace lockstep::finding {

// Index files hold these values.
enum class PathKind : std::uint8_t { Unknown = 0, File = 1, Folder = 2, Other = 3 };

struct FolderEntry {
  std::size_t name_start;
  std::uint32_t name_size;
  PathKind kind;  // A link is `Other`, wherever it leads.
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

std::optional<struct stat> status_of(const std::string& path, bool follow_link);

// For reading. It follows no link, and waits for no pipe. On failure, `errno` says why.
runtime::Descriptor open_file(const std::string& path);

PathKind kind_of(mode_t mode);

// `Unknown` if it cannot be reached.
PathKind kind_on_disk(const std::string& path);

// Whether `path` leads to a folder. Throws if it names nothing at all.
bool is_folder_or_throw(const std::string& path);

}  // namespace lockstep::finding
