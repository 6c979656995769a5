// The user's folder for files that can be made again.
#pragma once

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

namespace lockstep::runtime {

// Empty if the environment names none. The XDG specification ignores a relative path.
inline std::filesystem::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return std::filesystem::path(cache) / "lockstep";
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') return {};
  return std::filesystem::path(home) / ".cache" / "lockstep";
}

// Private, since an index lists the user's files. A failure shows when a file is opened there.
inline void make_cache_folder() {
  std::filesystem::path made;
  for (const std::filesystem::path& part : cache_folder()) mkdir((made /= part).c_str(), 0700);
}

}  // namespace lockstep::runtime
