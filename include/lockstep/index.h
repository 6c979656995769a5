#pragma once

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
  /// As in `PathQuery`.
  std::vector<std::string> excluded = {};
  /// Enters no other file system below a root. Pseudo file systems there are never entered.
  bool one_file_system = false;
};

/// Each is called from any thread, one call at a time.
struct IndexListeners {
  WarningHandler on_warning = {};
  std::function<void(std::uint64_t paths_read)> on_progress = {};
};

struct IndexSummary {
  std::uint64_t paths = 0;
  std::uint64_t folders_read = 0;
};

/// `lockstep/paths.index` under $XDG_CACHE_HOME, or under ~/.cache.
std::string default_index_file();

/// Replaces `file` in one step, or leaves it as it was. It refuses to replace anything but an
/// index, and to replace one of its own lists.
IndexSummary build_index(const Device& device, const std::string& file, const IndexSources& sources,
                         const IndexListeners& listeners = {});

/// Builds it again from the same sources, reading only the folders that have changed.
IndexSummary refresh_index(const Device& device, const std::string& file,
                           const IndexListeners& listeners = {});

/// Distinct paths in byte order, ready to be searched. A GPU keeps them between searches; under
/// "auto" the CPU searches. Any thread may use it. A search throws if it meets damage.
class PathIndex {
 public:
  /// Maps the file. It may be replaced meanwhile, but if it is cut short in place, the process
  /// gets SIGBUS.
  PathIndex(const Device& device, const std::string& file);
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
