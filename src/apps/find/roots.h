#pragma once

#include <span>
#include <string>
#include <vector>

namespace lockstep::finding {

// Spells roots so that those that overlap give the same bytes for the same file: without doubled
// or final slashes or inner "." parts, and each under the spelling of the outermost root that
// holds it. Repeats are left out. Links are not resolved.
std::vector<std::string> spell_roots(std::span<const std::string> roots);

// The same place, spelled from the top of the file system.
std::string absolute_path(const std::string& path);

inline std::string join_path(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.ends_with('/')) path += '/';
  return path.append(name);
}

}  // namespace lockstep::finding
