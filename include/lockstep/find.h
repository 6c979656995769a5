#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lockstep/batch.h"
#include "lockstep/lines.h"

namespace lockstep {

inline constexpr std::size_t kMaxSubstringBytes = 8192;

struct PathQuery {
  /// A path matches if it holds every one of these. With none, every path matches.
  std::vector<std::string> substrings = {};
  /// Ignores the case of ASCII letters.
  bool ignore_case = false;
  /// Looks only at the last part of the path, without a final slash.
  bool basename = false;
  /// What follows each path in the results.
  char terminator = '\n';
};

enum class ListFormat {
  Lines,  ///< Line ends may be LF, CRLF or CR.
  NulSeparated,
};

/// Passes on each matching path once, however many of its inputs hold it. Like `LineDedup`, it
/// serves one thread at a time, stays where it is first used, and ends when an input is cut short.
class PathSearch {
 public:
  PathSearch(const Device& device, const PathQuery& query);

  /// Keeps the list's order, and ignores a UTF-8 byte order mark and blank lines. Returns false if
  /// the sink stopped it.
  bool search_list(TextInput list, ListFormat format, const LineSink& matches);

  /// Searches the roots and all below them: a folder, then its entries in byte order. Links are
  /// listed but not followed, unless they are roots. A folder that cannot be read is listed too,
  /// and reported to `on_warning`.
  bool search_folders(std::span<const std::string> roots, const LineSink& matches,
                      const WarningHandler& on_warning);

  /// `list` holds whole paths in its first `bytes`, without a byte order mark or lone CR line ends.
  void search_list(Batch& batch, const Buffer<char>& list, ListFormat format, LineBuffers& matches,
                   Count bytes = {});

  PathSearch(PathSearch&&) noexcept;
  PathSearch& operator=(PathSearch&&) noexcept;
  ~PathSearch();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep
