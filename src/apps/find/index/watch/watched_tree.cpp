#include "apps/find/index/watch/watched_tree.h"

#include <fmt/format.h>

#include <cerrno>

#include "apps/find/roots.h"

namespace lockstep::indexing {
namespace {

bool has_ancestor_among(const std::string& path, const std::set<std::string>& paths) {
  for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;) {
    if (paths.contains(path.substr(0, slash))) return true;
  }
  return false;
}

}  // namespace

void WatchedTree::watch(const std::string& folder, bool follow_link) {
  const std::lock_guard lock(mutex_);
  if (has_given_up_) return;
  const int failure = watches_.add(folder, follow_link);
  if (failure == EACCES) barred_.insert({folder, parent_of(folder)});
  if (failure == 0 || failure == EACCES || failure == ENOENT || failure == ENOTDIR ||
      failure == ELOOP) {
    return;
  }
  if (failure != ENAMETOOLONG) {
    // Other programs of this user need watches too.
    has_given_up_ = true;
    watches_.remove_tree("/");
  }
  if (std::exchange(is_blind_, true) && !has_given_up_) return;
  const char* const fallback = "falling back to rescanning every few seconds";
  if (failure == ENOSPC) {
    on_warning_(fmt::format(
        "there are too few inotify watches for all folders; {}. To avoid that, raise the sysctl "
        "fs.inotify.max_user_watches or exclude some folders",
        fallback));
  } else {
    on_warning_(fmt::format("{}: it cannot be watched: {}; {}", folder,
                            runtime::describe_errno(failure), fallback));
  }
}

bool WatchedTree::is_blind() const {
  const std::lock_guard lock(mutex_);
  return is_blind_;
}

// A new time or owner is reported in the same way, and should not cost a crawl.
bool WatchedTree::may_have_changed_access(const std::string& folder) const {
  const std::lock_guard lock(mutex_);
  return barred_.contains(folder) || access(folder.c_str(), R_OK | X_OK) != 0;
}

WatchedTree::News WatchedTree::read_events(const Bounds* bounds, std::set<std::string>& touched) {
  using runtime::os::FolderEvent;
  News news;
  for (FolderWatches::Event& event : watches_.read()) {
    if (event.kind == FolderEvent::EventsLost) {
      news.were_events_lost = true;
    } else if (event.kind == FolderEvent::WatchEnded) {
      const Bounds::Root* root = bounds != nullptr ? bounds->root_of(event.path) : nullptr;
      news.has_root_changed |= root != nullptr && root->path == event.path;
    } else if (event.kind == FolderEvent::EntryChanged || may_have_changed_access(event.path)) {
      touched.insert(std::move(event.path));
    }
  }
  return news;
}

// Each folder is watched before it is read, so that nothing falls between the two.
KindsByPath WatchedTree::read_tree(const std::string& top, const Bounds& bounds,
                                   const Bounds::Root& root) {
  KindsByPath found;
  std::vector<std::string> unread;
  const auto add = [&](const std::string& path, finding::PathKind kind) {
    if (kind != finding::PathKind::Unknown) found.emplace(path, kind);
    if (kind == finding::PathKind::Folder) unread.push_back(path);
  };
  add(top, finding::kind_on_disk(top));
  while (!unread.empty()) {
    const std::string folder = std::move(unread.back());
    unread.pop_back();
    const std::optional<struct stat> status = finding::status_of(folder, false);
    if (status && !bounds.enters(root, folder, Stamp::of(*status).device)) continue;
    watch(folder, false);
    finding::FolderListing listing = finding::read_folder(folder, false);
    bounds.drop_excluded(root, folder, listing);
    for (const finding::FolderEntry entry : listing.entries) {
      add(finding::join_path(folder, listing.name_of(entry)), entry.kind);
    }
  }
  return found;
}

void WatchedTree::update(const std::set<std::string>& touched, const Bounds& bounds,
                         Editor& editor) {
  for (const std::string& path : touched) {
    const Bounds::Root* root = bounds.root_of(path);
    // Roots are left to a rescan. Without a watch, the parent has moved or its disk has gone.
    if (root == nullptr || root->path == path || !bounds.keeps(*root, path) ||
        has_ancestor_among(path, touched) || !watches_.has(parent_of(path))) {
      continue;
    }
    watches_.remove_tree(path);
    editor.replace_tree(path, read_tree(path, bounds, *root));
  }
  editor.publish();
}

}  // namespace lockstep::indexing
