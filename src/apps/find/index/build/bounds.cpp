#include "apps/find/index/build/bounds.h"

#include <algorithm>
#include <filesystem>

#include "apps/find/roots.h"

namespace lockstep::indexing {
namespace {

// `path` lies within `from`.
std::string moved(std::string_view path, std::string_view from, std::string_view to) {
  path.remove_prefix(from.size());
  if (path.starts_with('/')) path.remove_prefix(1);
  return path.empty() ? std::string(to) : finding::join_path(to, path);
}

std::vector<std::string> absolute_patterns(std::vector<std::string> patterns) {
  std::erase_if(patterns, [](const std::string& pattern) { return !pattern.starts_with('/'); });
  return patterns;
}

bool is_same_folder(const std::string& a, const std::string& b) {
  std::error_code unreachable;
  return std::filesystem::equivalent(a, b, unreachable);
}

}  // namespace

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

std::string parent_of(const std::string& path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

Bounds::Bounds(const Recipe& recipe)
    : one_file_system_(recipe.sources.one_file_system),
      kept_({.excluded = recipe.sources.excluded}),
      kept_by_absolute_patterns_({.excluded = absolute_patterns(recipe.sources.excluded)}) {
  if (recipe.sources.roots.empty()) return;
  for (std::size_t i = 0; i < recipe.sources.roots.size(); ++i) {
    const std::string& path = recipe.sources.roots[i];
    // Only a look inside mounts an automounted folder.
    std::optional<struct stat> status = finding::status_of(path + "/.", true);
    if (!status) status = finding::status_of(path, true);
    std::error_code unreachable;
    roots_.push_back({path, recipe.root_spellings[i], std::filesystem::canonical(path, unreachable),
                      status ? Stamp::of(*status).device : 0});
  }
  pseudo_devices_ = runtime::os::pseudo_file_systems();
  mounts_ = runtime::os::mounts();
  const std::vector<View> all = views();
  for (const View& view : all) {
    mount_points_[view.path] = mounts_[view.precedence.second].point;
    mounted_devices_[view.path] = view.device;
  }
  find_repeats(all);
}

std::vector<Bounds::View> Bounds::views() const {
  std::vector<View> found;
  for (const Root& root : roots_) {
    if (root.resolved.empty()) continue;
    std::optional<View> own;
    std::size_t own_point_size = 0;
    for (std::size_t i = 0; i < mounts_.size(); ++i) {
      const auto& [device, source, point] = mounts_[i];
      const std::pair precedence(source.size(), i);
      if (is_within(root.resolved, point)) {
        if (point.size() < own_point_size) continue;
        own = {&root, root.path, device, moved(root.resolved, point, source), precedence};
        own_point_size = point.size();
      } else if (is_within(point, root.resolved)) {
        found.push_back(
            {&root, moved(point, root.resolved, root.path), device, source, precedence});
      }
    }
    if (own) found.push_back(*own);
  }
  std::ranges::stable_sort(found, {}, &View::precedence);
  return found;
}

// A bind mount whose original is not indexed is the only way to its files, so it stays.
void Bounds::find_repeats(const std::vector<View>& views) {
  const auto is_reached = [&](const View& view, const std::string& folder) {
    const bool may_enter = view.path == view.root->path || !one_file_system_ ||
                           std::ranges::none_of(views, [&](const View& above) {
                             return above.root == view.root && is_within(view.path, above.path) &&
                                    Stamp::of_path(above.path).device != view.root->device;
                           });
    return may_enter && keeps(*view.root, folder) &&
           std::ranges::none_of(repeats_, [&](auto& one) { return is_within(folder, one.first); });
  };
  for (auto later = views.begin(); later != views.end(); ++later) {
    for (auto earlier = views.begin(); earlier->precedence < later->precedence; ++earlier) {
      if (earlier->device != later->device) continue;
      // Either view may show the larger part of the file system.
      const std::string& shared = std::max(earlier->source, later->source);
      if (!is_within(shared, earlier->source) || !is_within(shared, later->source)) continue;
      const std::string original = moved(shared, earlier->source, earlier->path);
      const std::string repeat = moved(shared, later->source, later->path);
      const auto holds_an_original = [&](auto& one) { return is_within(one.second, repeat); };
      if (repeat == later->root->path || is_within(original, repeat) ||
          !is_reached(*earlier, original) || std::ranges::any_of(repeats_, holds_an_original) ||
          !is_same_folder(original, repeat)) {
        continue;
      }
      repeats_.emplace(repeat, original);
    }
  }
}

const Bounds::Root* Bounds::root_of(std::string_view path) const {
  const Root* innermost = nullptr;
  for (const Root& root : roots_) {
    const bool is_deeper = innermost == nullptr || root.path.size() > innermost->path.size();
    if (is_deeper && is_within(path, root.path)) innermost = &root;
  }
  return innermost;
}

// A pattern sees a path as `find --root` would print it.
bool Bounds::keeps(const Root& root, std::string_view path) const {
  if (root.spelling == root.path || kept_.patterns.empty()) return kept_.matches(path);
  return kept_.matches(moved(path, root.path, root.spelling)) &&
         kept_by_absolute_patterns_.matches(path);
}

bool Bounds::enters(const Root& root, const std::string& folder, u64 device) const {
  if (folder == root.path) return true;
  const bool is_foreign =
      device != root.device && (one_file_system_ || pseudo_devices_.contains(device));
  return !is_foreign && !repeats_.contains(folder);
}

void Bounds::drop_excluded(const Root& root, const std::string& folder,
                           finding::FolderListing& listing) const {
  if (kept_.patterns.empty()) return;
  std::erase_if(listing.entries, [&](finding::FolderEntry entry) {
    return !keeps(root, finding::join_path(folder, listing.name_of(entry)));
  });
}

}  // namespace lockstep::indexing
