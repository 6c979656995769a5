#include "apps/find/index/build/absent_folders.h"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep::indexing {
namespace {

const Watched* record_of(const Recipe& recipe, const std::string& path) {
  const auto found = std::ranges::lower_bound(recipe.watched, path, {}, &Watched::path);
  return found != recipe.watched.end() && found->path == path ? &*found : nullptr;
}

// For a folder with no mount point on record, as in format 1.
bool looks_like_a_bare_mount_point(const Watched& folder, const Recipe& earlier) {
  const Watched* parent = record_of(earlier, parent_of(folder.path));
  if (parent != nullptr && parent->stamp.device == folder.stamp.device) return false;
  const Stamp now = Stamp::of_path(folder.path);
  if (now.device == folder.stamp.device || now.inode == folder.stamp.inode ||
      now.device != Stamp::of_path(folder.path + "/..").device) {
    return false;
  }
  const finding::FolderListing listing = finding::read_folder(folder.path, true);
  return listing.error_number == 0 && listing.entries.empty();
}

}  // namespace

AbsentFolders::AbsentFolders(const Recipe& earlier, const Bounds& bounds,
                             bool includes_missing_roots) {
  constexpr std::string_view kNotMounted = "its disk is not mounted";
  const std::vector<runtime::os::Mount> mounts = runtime::os::mounts();
  std::set<std::string_view> on_record;
  for (const auto& [folder, mount_point] : earlier.mounted) {
    const Bounds::Root* root = bounds.root_of(folder);
    const Watched* record = record_of(earlier, folder);
    if (mounts.empty() || root == nullptr || record == nullptr) continue;
    on_record.insert(folder);
    if (std::ranges::count(mounts, mount_point, &runtime::os::Mount::point) != 0) continue;
    // Another mount namespace may show the same folder without a mount.
    const Stamp now = Stamp::of_path(folder);
    const bool is_same = now.device == record->stamp.device && now.inode == record->stamp.inode;
    if (!is_same && (now != Stamp() || folder == root->path)) add(folder, kNotMounted);
  }

  u64 latest_device = 0;
  for (const Watched& record : earlier.watched) {
    const bool is_new_device =
        std::exchange(latest_device, record.stamp.device) != record.stamp.device;
    const bool is_root = std::ranges::count(earlier.sources.roots, record.path) != 0;
    if ((is_new_device || is_root) && record.reading != Reading::NotEntered &&
        !on_record.contains(record.path) && bounds.root_of(record.path) != nullptr &&
        looks_like_a_bare_mount_point(record, earlier)) {
      add(record.path, kNotMounted);
    }
  }

  for (const Bounds::Root& root : bounds.roots()) {
    if (includes_missing_roots && !finding::status_of(root.path, false)) {
      add(root.path, "it has gone");
    }
  }
}

void AbsentFolders::add(const std::string& folder, std::string_view cause) {
  if (hold(folder)) return;
  folders_.push_back(folder);
  warnings_.push_back(
      fmt::format("{}: {}, so its paths are kept as they were; to forget them, make the index anew",
                  folder, cause));
}

bool AbsentFolders::hold(std::string_view path) const {
  return std::ranges::any_of(folders_, [&](const auto& folder) { return is_within(path, folder); });
}

}  // namespace lockstep::indexing
