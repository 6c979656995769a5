#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "lockstep/find.h"

namespace lockstep {

/// What an index is made from. The index remembers it, for `refresh_index`.
struct IndexSources {
  /// Folders. Their paths are stored in absolute form.
  std::vector<std::string> roots = {};
  /// Files of paths, which are stored as they are. "-" is standard input.
  std::vector<std::string> lists = {};
  ListFormat list_format = ListFormat::Lines;
  /// As in `PathQuery`. They see a path under the spelling of its root, as a search of folders
  /// does; one that starts with a slash also sees the absolute path.
  std::vector<std::string> excluded = {};
  /// Enters no other file system below a root. Pseudo file systems there are never entered.
  bool one_file_system = false;
};

/// Each is called from any thread, one call at a time.
struct IndexListeners {
  WarningHandler on_warning = {};
  std::function<void(std::uint64_t paths_read)> on_progress = {};
  /// From `watch_index`, once: the index is current, and changes are being followed.
  std::function<void(std::uint64_t paths)> on_watching = {};
};

struct IndexSummary {
  std::uint64_t paths = 0;
  std::uint64_t folders_read = 0;
};

struct IndexChange {
  /// Folders.
  std::vector<std::string> added = {};
  /// Folders or lists, which need no longer exist.
  std::vector<std::string> removed = {};
  /// More exclusions, for all sources.
  std::vector<std::string> excluded = {};
};

struct IndexStatus {
  /// With absolute paths, and "-" for a list that was a pipe.
  IndexSources sources = {};
  std::uint64_t paths = 0;
  std::uint32_t format = 0;
  /// When it was last written, or found to be up to date.
  std::chrono::system_clock::time_point updated = {};
  bool is_watched = false;
};

/// `lockstep/paths.index` under $XDG_CACHE_HOME, or under ~/.cache.
std::string default_index_file();

/// Replaces `file` in one step, or leaves it as it was. It refuses to replace anything but an
/// index, and to replace one of its own lists.
IndexSummary build_index(const Device& device, const std::string& file, const IndexSources& sources,
                         const IndexListeners& listeners = {});

/// Builds it again from the same sources, reading only the folders that have changed. The
/// paths of a disk that is not mounted are kept, with a warning.
IndexSummary refresh_index(const Device& device, const std::string& file,
                           const IndexListeners& listeners = {});

/// Refreshes it with other sources. If folders are only added, the index need not exist yet.
IndexSummary change_index(const Device& device, const std::string& file, const IndexChange& change,
                          const IndexListeners& listeners = {});

/// Refreshes it, and then keeps it current until `stop` is requested. An index has one watcher at a
/// time. docs/index.md has the details.
void watch_index(const Device& device, const std::string& file, const std::stop_token& stop,
                 const IndexListeners& listeners = {});

IndexStatus index_status(const std::string& file);

/// Distinct paths in byte order, ready to be searched. A GPU keeps them between searches; under
/// "auto" the CPU searches. Any thread may use it. A search throws if it meets damage.
class PathIndex {
 public:
  /// Each search sees what a watcher has written by then. If a file that is not watched is
  /// replaced, searches go on in the old one. If it is overwritten in place, they throw.
  PathIndex(const Device& device, const std::string& file);
  /// `Map` is faster, but then the process gets SIGBUS if the file shrinks during a search.
  PathIndex(const Device& device, const std::string& file, FileAccess access);
  /// Indexes a list in memory.
  PathIndex(const Device& device, TextInput list, ListFormat format);

  std::uint64_t size() const;

  /// Returns false if the sink stopped it.
  bool search(const PathQuery& query, const LineSink& matches) const;

  std::uint64_t count(const PathQuery& query) const;

  /// Passes on the `limit` best matches, best first: the whole name, then the start of the name,
  /// then inside the name, then the shorter path. Returns the number of all matches, or nothing if
  /// it was stopped before it knew.
  std::optional<std::uint64_t> rank(const PathQuery& query, std::uint64_t limit,
                                    const LineSink& best, const std::stop_token& stop = {}) const;

  PathIndex(PathIndex&&) noexcept;
  PathIndex& operator=(PathIndex&&) noexcept;
  ~PathIndex();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep
