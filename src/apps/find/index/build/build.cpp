// The entry points that write index files.

#include <algorithm>
#include <filesystem>

#include "apps/find/index/build/collector.h"
#include "apps/find/index/build/index_writer.h"
#include "apps/find/index/build/replacement.h"
#include "runtime/access.h"
#include "runtime/cache_folder.h"
#include "runtime/cpu/parallel.h"
#include "runtime/errors.h"

namespace lockstep {
namespace indexing {
namespace {

namespace fs = std::filesystem;

// An empty list, or an index given as a list, would pass for a file that may be replaced.
void refuse_own_list(const std::string& file, const IndexSources& sources) {
  for (const std::string& list : sources.lists) {
    std::error_code missing;
    if (!fs::equivalent(file, list == "-" ? "/dev/stdin" : list, missing)) continue;
    throw_error(ErrorKind::InvalidArgument,
                "{} is also an input (the list {}); write the index to another file", file,
                list == "-" ? "on standard input" : list);
  }
}

// Nothing if another writer replaced the `expected` file first.
std::optional<IndexSummary> write_file(const Device& device, const std::string& file,
                                       const IndexSources& sources, const IndexListeners& listeners,
                                       const KnownFolders& known,
                                       std::optional<FileIdentity> expected) {
  refuse_own_list(file, sources);
  Replacement replacement(file);
  const Layout layout;
  PathSorter paths(device, layout.sort_chunk_bytes);
  Collector collector(device, sources, listeners, paths);
  collector.add_roots(known);
  collector.add_lists();
  const Header header = write_index(device, paths, collector.finish().to_bytes(), layout,
                                    [&](std::string_view bytes) { replacement.append(bytes); });
  const runtime::StageTimer timer(runtime::Access::chooser(device).counters(), "write");
  if (!replacement.commit(header, expected)) return std::nullopt;
  return IndexSummary{header.paths, collector.folders_read()};
}

bool is_as_it_was(const Watched& watched) {
  const std::optional<struct stat> status = finding::status_of(watched.path, true);
  const Stamp stamp = status ? Stamp::of(*status) : Stamp();
  switch (watched.reading) {
    case Reading::Complete:
      return status && stamp == watched.stamp;
    case Reading::NotEntered:
      return stamp.device == watched.stamp.device;
    case Reading::Failed:
      return stamp == watched.stamp && finding::read_folder(watched.path, true).error_number != 0;
    default:
      return false;
  }
}

bool is_up_to_date(const Device& device, const Recipe& recipe) {
  runtime::DeviceChooser& chooser = runtime::Access::chooser(device);
  const runtime::StageTimer timer(chooser.counters(), "check");
  std::atomic<bool> has_changed = false;
  chooser.threads().run([&] {
    runtime::parallel_for_ranges(recipe.watched.size(), 1, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end && !has_changed; ++i) {
        if (!is_as_it_was(recipe.watched[i])) has_changed = true;
      }
    });
  });
  return !has_changed;
}

std::optional<IndexSummary> try_refresh(const Device& device, const std::string& file,
                                        const IndexListeners& listeners) {
  const auto warn = [&](const std::string& message) {
    if (listeners.on_warning) listeners.on_warning(message);
  };
  const IndexFile old(file);
  const Recipe recipe = Recipe::read(old);
  if (std::ranges::count(recipe.sources.lists, "-") != 0) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: its list came from a pipe and cannot be read again; give --from-list anew",
                file);
  }
  bool is_current = is_up_to_date(device, recipe);
  KnownFolders known;
  try {
    old.check_everything();
    if (!is_current) known = KnownFolders(old, recipe);
  } catch (const Error&) {
    warn(file + ": the index is damaged; reading everything again");
    is_current = false;
  }
  if (!is_current || old.header().unicode_version != finding::unicode_version()) {
    return write_file(device, file, recipe.sources, listeners, known, old.identity());
  }
  for (const Watched& watched : recipe.watched) {
    if (watched.reading != Reading::Failed) continue;
    warn(watched.path + ": it still cannot be read; its contents are skipped");
  }
  return IndexSummary{.paths = old.header().paths};
}

}  // namespace
}  // namespace indexing

std::string default_index_file() {
  const std::filesystem::path cache = runtime::cache_folder();
  if (cache.empty()) {
    throw Error(ErrorKind::InvalidArgument,
                "neither XDG_CACHE_HOME nor HOME is set; set one, or name an index");
  }
  return cache / "paths.index";
}

IndexSummary build_index(const Device& device, const std::string& file, const IndexSources& sources,
                         const IndexListeners& listeners) {
  if (sources.roots.empty() && sources.lists.empty()) {
    throw Error(ErrorKind::InvalidArgument, "there is nothing to index; name a folder or a list");
  }
  if (!runtime::cache_folder().empty() && file == default_index_file()) {
    runtime::make_cache_folder();
  }
  return *indexing::write_file(device, file, sources, listeners, {}, std::nullopt);
}

IndexSummary refresh_index(const Device& device, const std::string& file,
                           const IndexListeners& listeners) {
  // Another writer may have changed the sources, and a refresh must not undo that.
  for (;;) {
    if (const auto summary = indexing::try_refresh(device, file, listeners)) return *summary;
  }
}

}  // namespace lockstep
