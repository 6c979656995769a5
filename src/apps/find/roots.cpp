#include "apps/find/roots.h"

#include <filesystem>
#include <map>
#include <set>

namespace lockstep::finding {
namespace {

namespace fs = std::filesystem;

// A leading "." stays, as it does for find.
std::string tidy(const std::string& root) {
  fs::path path;
  for (const fs::path& part : fs::path(root)) {
    if (part.has_root_directory()) {
      path = "/";
    } else if (!part.empty() && (part != "." || path.empty())) {
      path /= part;
    }
  }
  return path;
}

// Where a root lies, for comparing. Only the file system knows where ".." leads.
fs::path location_of(const std::string& root) {
  std::error_code error;
  fs::path location;
  for (const fs::path& part : fs::absolute(root, error)) {
    if (part != ".") location /= part;
    if (part == "..") location = fs::canonical(location, error);
    if (error) break;
  }
  return error ? fs::path(root) : location;
}

}  // namespace

std::string absolute_path(const std::string& path) { return location_of(tidy(path)); }

std::vector<std::string> spell_roots(std::span<const std::string> roots) {
  std::vector<fs::path> locations;
  std::map<fs::path, std::string> first_spellings;
  for (const std::string& root : roots) {
    const std::string spelling = tidy(root);
    first_spellings.emplace(locations.emplace_back(location_of(spelling)), spelling);
  }

  std::vector<std::string> spelled;
  std::set<std::string> seen;
  for (const fs::path& location : locations) {
    std::string spelling;
    fs::path prefix;
    for (const fs::path& part : location) {
      if (!spelling.empty()) {
        spelling = join_path(spelling, part.native());
      } else if (const auto outer = first_spellings.find(prefix /= part);
                 outer != first_spellings.end()) {
        spelling = outer->second;
      }
    }
    if (seen.insert(spelling).second) spelled.push_back(spelling);
  }
  return spelled;
}

}  // namespace lockstep::finding
