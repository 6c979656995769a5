#include "apps/find/crawl.h"

#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <memory>
#include <set>
#include <vector>

#include "apps/find/gitignore.h"
#include "apps/find/roots.h"
#include "runtime/counters.h"
#include "runtime/cpu/descriptor.h"

namespace lockstep::finding {
namespace {

// On a slow disk, results should not wait for a full chunk.
constexpr double kLongestWaitSeconds = 0.1;

struct Folder {
  Folder(std::string at, std::uint64_t below_root, IgnoreRules::Pointer inherited)
      : path(std::move(at)), depth(below_root), rules(std::move(inherited)) {}

  std::string path;
  std::uint64_t depth;
  IgnoreRules::Pointer rules;
  FolderListing listing;
  std::vector<std::unique_ptr<Folder>> subfolders;  // In the listing's order.
  std::atomic<bool> is_read = false;
};

// Threads read folders in any order. Whichever finishes one moves a cursor through the tree as far
// as it has been read, handing on paths and freeing what it passes.
class Crawl {
 public:
  Crawl(const CrawlSettings& settings, const PathsHandler& on_paths,
        const WarningHandler& on_warning)
      : settings_(settings), on_paths_(on_paths), on_warning_(on_warning) {}

  bool add_root(const std::string& path, bool is_folder) {
    if (settings_.marks_kinds) mark(kind_on_disk(path));
    paths_.append(path).push_back('\0');
    if (!is_folder || !is_entered(0)) return true;
    const auto rules = settings_.options.gitignore ? IgnoreRules::above(path) : nullptr;
    Folder* root = cursor_.emplace_back(std::make_unique<Folder>(path, 0, rules)).folder.get();
    tasks_.run_and_wait([&] { read(*root); });
    return !stopped_;
  }

  bool flush() {
    if (!on_paths_(paths_)) {
      stopped_ = true;
      tasks_.cancel();
    }
    paths_.clear();
    last_flush_ = runtime::seconds_now();
    return !stopped_;
  }

 private:
  struct Position {
    explicit Position(std::unique_ptr<Folder> at) : folder(std::move(at)) {}

    std::unique_ptr<Folder> folder;
    std::size_t next_entry = 0;
    std::size_t next_subfolder = 0;
  };

  void mark(PathKind kind) { paths_ += static_cast<char>('0' + static_cast<int>(kind)); }

  bool is_entered(std::uint64_t depth) const {
    return depth < settings_.options.max_depth.value_or(UINT64_MAX);
  }

  void read(Folder& folder) {
    folder.listing = settings_.list_folder(folder.path, folder.depth == 0);
    if (settings_.options.gitignore) {
      folder.rules = IgnoreRules::apply(folder.rules, folder.path, folder.listing);
    }
    for (const FolderEntry entry : folder.listing.entries) {
      if (entry.kind != PathKind::Folder || !is_entered(folder.depth + 1)) continue;
      folder.subfolders.push_back(std::make_unique<Folder>(
          join_path(folder.path, folder.listing.name_of(entry)), folder.depth + 1, folder.rules));
    }
    // A thread runs its newest task first, so this order keeps it just ahead of the cursor.
    for (auto next = folder.subfolders.rbegin(); next != folder.subfolders.rend(); ++next) {
      tasks_.run([this, subfolder = next->get()] { read(*subfolder); });
    }
    folder.is_read = true;

    // The thread that raises the count from zero serves every request until it is zero again.
    if (advance_requests_++ != 0) return;
    for (std::size_t served = 1; served != 0; served = advance_requests_ -= served) advance();
  }

  void advance() {
    while (!stopped_ && !cursor_.empty() && cursor_.back().folder->is_read) {
      Position& position = cursor_.back();
      Folder& folder = *position.folder;
      if (position.next_entry == folder.listing.entries.size()) {
        if (folder.listing.error_number != 0) warn(folder);
        cursor_.pop_back();
        continue;
      }
      const FolderEntry entry = folder.listing.entries[position.next_entry++];
      if (settings_.marks_kinds) mark(entry.kind);
      paths_ += folder.path;
      if (paths_.back() != '/') paths_ += '/';
      paths_.append(folder.listing.name_of(entry)).push_back('\0');
      if (entry.kind == PathKind::Folder && !folder.subfolders.empty()) {
        cursor_.emplace_back(std::move(folder.subfolders[position.next_subfolder++]));
      }
      if (paths_.size() >= settings_.chunk_bytes) flush();
    }
    if (!stopped_ && runtime::seconds_now() - last_flush_ > kLongestWaitSeconds) flush();
  }

  void warn(const Folder& folder) {
    if (!on_warning_ || !warned_.insert(folder.path).second) return;
    on_warning_(folder.path + ": " + runtime::describe_errno(folder.listing.error_number) +
                "; its contents are skipped");
  }

  const CrawlSettings& settings_;
  const PathsHandler& on_paths_;
  const WarningHandler& on_warning_;
  std::atomic<std::size_t> advance_requests_ = 0;

  // Only the thread that serves the requests touches these.
  std::vector<Position> cursor_;
  std::string paths_;
  std::set<std::string> warned_;
  double last_flush_ = runtime::seconds_now();
  bool stopped_ = false;

  tbb::task_group tasks_;
};

}  // namespace

bool crawl(std::span<const std::string> roots, const CrawlSettings& settings,
           const PathsHandler& on_paths, const WarningHandler& on_warning) {
  // A mistyped root should fail before any work is done.
  for (const std::string& root : roots) is_folder_or_throw(root);
  Crawl walk(settings, on_paths, on_warning);
  for (const std::string& root : spell_roots(roots)) {
    if (!walk.add_root(root, is_folder_or_throw(root))) return false;
  }
  return walk.flush();
}

}  // namespace lockstep::finding
