#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "lockstep/device.h"

namespace lockstep::finding {

// Gets NUL-terminated paths, one call at a time. Returning false stops the crawl.
using PathsHandler = std::function<bool(std::string_view paths)>;

// Reads folders on the threads of the arena that it is called in, and hands on their paths in one
// fixed order, about `chunk_bytes` at a time. Nested roots repeat paths. Returns false if stopped.
bool crawl(std::span<const std::string> roots, std::size_t chunk_bytes,
           const PathsHandler& on_paths, const WarningHandler& on_warning);

}  // namespace lockstep::finding
