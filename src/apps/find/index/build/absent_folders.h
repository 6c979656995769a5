// Finds the folders whose disk is not mounted, so that a refresh can keep their paths.
#pragma once

#include <string>
#include <vector>

#include "apps/find/index/build/bounds.h"

namespace lockstep::indexing {

class AbsentFolders {
 public:
  AbsentFolders() = default;
  // With `includes_missing_roots`, a root that has gone for any other reason counts too.
  AbsentFolders(const Recipe& earlier, const Bounds& bounds, bool includes_missing_roots);

  bool is_empty() const { return folders_.empty(); }
  // Whether `path` is one of them, or lies below one.
  bool hold(std::string_view path) const;
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void add(const std::string& folder, std::string_view cause);

  std::vector<std::string> folders_;
  std::vector<std::string> warnings_;
};

}  // namespace lockstep::indexing
