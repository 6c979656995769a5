// The entry points that write index files, and the one that describes them.

#include <filesystem>

#include "apps/find/index/build/draft.h"
#include "apps/find/index/watch/editor.h"
#include "runtime/cache_folder.h"
#include "runtime/errors.h"

namespace lockstep {
namespace {

indexing::Draft draft_in_its_folder(const Device& device, const std::string& file,
                                    const IndexSources& sources, const IndexListeners& listeners) {
  if (sources.roots.empty() && sources.lists.empty()) {
    throw Error(ErrorKind::InvalidArgument, "there is nothing to index; name a folder or a list");
  }
  if (!runtime::cache_folder().empty() && file == default_index_file()) {
    runtime::make_cache_folder();
  }
  return indexing::draft_index(device, file, sources, listeners);
}

}  // namespace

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
  const indexing::Draft draft = draft_in_its_folder(device, file, sources, listeners);
  draft.file->commit(std::nullopt);
  return draft.summary;
}

IndexSummary refresh_index(const Device& device, const std::string& file,
                           const IndexListeners& listeners) {
  return change_index(device, file, {}, listeners);
}

IndexSummary change_index(const Device& device, const std::string& file, const IndexChange& change,
                          const IndexListeners& listeners) {
  // Another writer may have changed the sources meanwhile, and this one must not undo that.
  for (;;) {
    std::error_code unreachable;
    const bool is_new = !change.added.empty() && change.removed.empty() &&
                        !std::filesystem::exists(file, unreachable);
    const indexing::Draft draft =
        is_new ? draft_in_its_folder(
                     device, file, {.roots = change.added, .excluded = change.excluded}, listeners)
               : indexing::draft_refresh(device, file, change, listeners);
    if (!draft.file || draft.file->commit(draft.replaces.value_or(indexing::FileIdentity()))) {
      return draft.summary;
    }
  }
}

IndexStatus index_status(const std::string& file) {
  indexing::IndexFile index(file);
  index.read_journal();
  struct stat status {};
  fstat(index.descriptor(), &status);
  const std::chrono::nanoseconds modified(indexing::Stamp::of(status).modified_ns);
  using Clock = std::chrono::system_clock;
  return {.sources = indexing::Recipe::read(index).sources,
          .paths = index.paths(),
          .format = index.header().version,
          .updated = Clock::time_point(std::chrono::duration_cast<Clock::duration>(modified)),
          .is_watched = indexing::has_editor(file)};
}

}  // namespace lockstep
