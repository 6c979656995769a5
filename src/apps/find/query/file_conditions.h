// The conditions on a file's size, time and contents.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "lockstep/find.h"

namespace lockstep::finding {

// Several threads may use it at once.
class FileConditions {
 public:
  explicit FileConditions(const PathQuery& query);

  bool are_set() const { return needs_regular_file() || changed_after_ || changed_before_; }
  // `status` is that of `path` itself, not of where a link leads.
  bool hold_for(const std::string& path, const struct stat& status) const;

 private:
  bool needs_regular_file() const { return min_size_ || max_size_ || contains_; }
  bool file_holds_text(const std::string& path, std::uint64_t size, const std::string& text) const;
  void report_unreadable(const std::string& path, int error_number) const;

  std::optional<std::uint64_t> min_size_;
  std::optional<std::uint64_t> max_size_;
  std::optional<FileTime> changed_after_;
  std::optional<FileTime> changed_before_;
  std::optional<std::string> contains_;
  WarningHandler on_unreadable_;
  std::shared_ptr<std::mutex> warning_mutex_ = std::make_shared<std::mutex>();
};

}  // namespace lockstep::finding
