#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lockstep/batch.h"
#include "lockstep/lines.h"

namespace lockstep {

inline constexpr std::size_t kMaxSubstringBytes = 8192;
/// Of all the fuzzy terms of a query together.
inline constexpr std::size_t kMaxFuzzyBytes = 4096;

class PathIndex;

enum class PatternSyntax {
  /// As for locate: a substring, unless an unescaped `*`, `?` or `[...]` makes it a glob over the
  /// whole path, in which `*` crosses slashes.
  SubstringOrGlob,
  BasicRegex,  ///< POSIX, without back-references.
  ExtendedRegex,
  /// Terms with blanks between them, whose characters must occur in order. A term without capitals
  /// ignores case. `PathIndex::rank` orders the matches by their score.
  Fuzzy,
};

enum class PathType { Any, File, Folder };

using FileTime = std::chrono::sys_time<std::chrono::microseconds>;

/// A path matches if it meets every condition. docs/find.md has the details.
struct PathQuery {
  /// Taken as they are.
  std::vector<std::string> substrings = {};
  /// Uses Unicode's full case folding, and ignores normalisation.
  bool ignore_case = false;
  /// Looks only at the last part of the path, without a final slash.
  bool basename = false;
  /// What follows each path in the results.
  char terminator = '\n';

  std::vector<std::string> patterns = {};
  PatternSyntax syntax = PatternSyntax::SubstringOrGlob;
  /// Ignores case too.
  bool ignore_accents = false;
  /// Names or globs. Each rules out what it matches, and everything below that.
  std::vector<std::string> excluded = {};
  /// The name must end with one of these, if there are any. The dot is optional.
  std::vector<std::string> extensions = {};
  /// For a path that did not come from an index of folders, the file system is asked.
  PathType type = PathType::Any;
  /// The path must exist now. Links are not followed.
  bool existing = false;

  /// These ask the file system, after all the other conditions. Only a regular file has a size or
  /// contents.
  std::optional<std::uint64_t> min_size = {};
  std::optional<std::uint64_t> max_size = {};
  /// The time of modification is this or later.
  std::optional<FileTime> changed_after = {};
  std::optional<FileTime> changed_before = {};
  /// Bytes that the file holds, whatever `ignore_case` says.
  std::optional<std::string> contains = {};
  /// Hears of each file that `contains` could not read: from any thread, one call at a time.
  WarningHandler on_unreadable = {};
};

struct CrawlOptions {
  /// How far below a root to go. Its own entries are at depth 1.
  std::optional<std::uint64_t> max_depth = {};
  /// Skips `.git`, and what `.gitignore` files and `.git/info/exclude` rule out.
  bool gitignore = false;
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
  bool search_folders(std::span<const std::string> roots, const CrawlOptions& options,
                      const LineSink& matches, const WarningHandler& on_warning);

  /// To search one index and nothing else, `PathIndex::search` is faster.
  bool search_index(const PathIndex& index, const LineSink& matches);

  /// `list` holds whole paths in its first `bytes`, without a byte order mark or lone CR line ends.
  /// A batch cannot turn to the host, so this form ignores the case of ASCII letters only, and
  /// refuses a query that sets `patterns` or anything after it.
  void search_list(Batch& batch, const Buffer<char>& list, ListFormat format, LineBuffers& matches,
                   Count bytes = {});

  PathSearch(PathSearch&&) noexcept;
  PathSearch& operator=(PathSearch&&) noexcept;
  ~PathSearch();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// For highlighting: whether each byte of `paths.text` is part of what the query looks for.
std::vector<bool> matched_bytes(const PathQuery& query, const Lines& paths);

}  // namespace lockstep
