// Git's rules for ignoring files, as gitignore(5) gives them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/find/folder_reader.h"
#include "apps/find/query/glob.h"

namespace lockstep::finding {

// The rules in force in one folder: its own, and those of the folders above it.
class IgnoreRules {
 public:
  using Pointer = std::shared_ptr<const IgnoreRules>;  // Null when there are no rules.

  // Those that `root` inherits, from the top of its repository down.
  static Pointer above(const std::string& root);
  // Adds the folder's own to them, and removes from its listing all that is ignored.
  static Pointer apply(Pointer inherited, const std::string& folder, FolderListing& listing);

 private:
  using Parts = std::vector<std::string_view>;

  struct Rule {
    std::vector<std::optional<Glob>> parts;  // Empty ones stand for `**`.
    bool is_negated = false;
    bool only_folders = false;

    bool matches(const Parts& path) const;
  };

  static std::optional<Rule> parse_rule(std::string_view line);
  // The file's rules are for paths that lose their first `cut` bytes, and then gain `prefix`.
  static Pointer with_file(Pointer outer, const std::string& file, std::size_t cut,
                           const std::string& prefix = {});
  bool ignores(std::string_view path, bool is_folder) const;

  Pointer outer_;
  std::size_t cut_ = 0;
  std::string prefix_;
  std::vector<Rule> rules_;
};

}  // namespace lockstep::finding
