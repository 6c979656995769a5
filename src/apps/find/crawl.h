#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "apps/find/folder_reader.h"
#include "lockstep/find.h"

namespace lockstep::finding {

// Gets NUL-terminated paths, one call at a time. Returning false stops the crawl.
using PathsHandler = std::function<bool(std::string_view paths)>;

struct CrawlSettings {
  std::size_t chunk_bytes;
  // Several threads call it at once.
  std::function<FolderListing(const std::string& path, bool is_root)> list_folder = read_folder;
  // Puts the digit of its `PathKind` before each path.
  bool marks_kinds = false;
  CrawlOptions options = {};
};

// Reads folders on the threads of the arena that it is called in, and hands on their paths in one
// fixed order, about `chunk_bytes` at a time. Nested roots repeat paths. Returns false if stopped.
bool crawl(std::span<const std::string> roots, const CrawlSettings& settings,
           const PathsHandler& on_paths, const WarningHandler& on_warning);

}  // namespace lockstep::finding
