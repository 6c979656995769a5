#include "apps/find/index/build/draft.h"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "apps/find/index/build/collector.h"
#include "apps/find/index/build/index_writer.h"
#include "apps/find/roots.h"
#include "runtime/access.h"
#include "runtime/cpu/parallel.h"
#include "runtime/errors.h"

namespace lockstep::indexing {
namespace {

// An empty list, or an index given as a list, would pass for a file that may be replaced.
void refuse_own_list(const std::string& file, const IndexSources& sources) {
  for (const std::string& list : sources.lists) {
    std::error_code missing;
    if (!std::filesystem::equivalent(file, list == "-" ? "/dev/stdin" : list, missing)) continue;
    throw_error(ErrorKind::InvalidArgument,
                "{} is also an input (the list {}); write the index to another file", file,
                list == "-" ? "on standard input" : list);
  }
}

void add_roots(const std::vector<std::string>& given, Recipe& recipe) {
  for (const std::string& root : given) finding::is_folder_or_throw(root);
  for (const std::string& spelling : finding::spell_roots(given)) {
    const std::string root = finding::absolute_path(spelling);
    if (std::ranges::count(recipe.sources.roots, root) != 0) continue;
    recipe.sources.roots.push_back(root);
    recipe.root_spellings.push_back(spelling);
  }
}

void remove_source(const std::string& given, const std::string& file, Recipe& recipe) {
  std::vector<std::string>& roots = recipe.sources.roots;
  const std::string path = given == "-" || given.empty() ? given : finding::absolute_path(given);
  if (const auto root = std::ranges::find(roots, path); root != roots.end()) {
    recipe.root_spellings.erase(recipe.root_spellings.begin() + (root - roots.begin()));
    roots.erase(root);
    return;
  }
  if (std::erase(recipe.sources.lists, path) != 0) return;
  const bool is_below_a_root =
      std::ranges::any_of(roots, [&](const std::string& root) { return is_within(path, root); });
  throw_error(ErrorKind::InvalidArgument, "{}: '{}' is not one of its sources; {}", file, path,
              is_below_a_root ? "to leave out a part of one, exclude it"
                              : "'lockstep index --status' lists them");
}

Recipe changed_sources(const Recipe& earlier, const IndexChange& change, const std::string& file) {
  Recipe recipe{earlier.sources, {}, earlier.root_spellings};
  for (const std::string& source : change.removed) remove_source(source, file, recipe);
  add_roots(change.added, recipe);
  std::vector<std::string>& excluded = recipe.sources.excluded;
  for (const std::string& pattern : change.excluded) {
    if (std::ranges::count(excluded, pattern) == 0) excluded.push_back(pattern);
  }
  if (std::ranges::count(recipe.sources.lists, "-") != 0) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: its list came from a pipe and cannot be read again; give --from-list anew",
                file);
  }
  return recipe;
}

// `read_sources` gets a collector that has not been used.
Draft write_draft(const Device& device, const std::string& file, const Recipe& recipe,
                  const IndexListeners& listeners,
                  const std::function<void(Collector&)>& read_sources) {
  refuse_own_list(file, recipe.sources);
  auto replacement = std::make_unique<Replacement>(file);
  const Layout layout;
  PathSorter paths(device, layout.sort_chunk_bytes);
  Collector collector(device, recipe, listeners, paths);
  read_sources(collector);
  collector.add_lists();
  const Header header = write_index(device, paths, collector.finish().to_bytes(), layout,
                                    [&](std::string_view bytes) { replacement->append(bytes); });
  const runtime::StageTimer timer(runtime::Access::chooser(device).counters(), "write");
  replacement->finish(header);
  return {std::move(replacement), std::nullopt, recipe, {header.paths, collector.folders_read()}};
}

bool is_as_it_was(const Watched& watched, const RefreshHooks& hooks) {
  if (hooks.before_folder && watched.reading != Reading::NotEntered) {
    hooks.before_folder(watched.path, true);
  }
  const Stamp stamp = Stamp::of_path(watched.path);
  switch (watched.reading) {
    case Reading::NotEntered:
      return stamp.device == watched.stamp.device && stamp.inode == watched.stamp.inode;
    case Reading::Failed:
      return stamp == watched.stamp && finding::read_folder(watched.path, true).error_number != 0;
    default:
      return (watched.reading == Reading::Complete && stamp != Stamp() && stamp == watched.stamp) ||
             (hooks.has_same_entries && hooks.has_same_entries(watched.path));
  }
}

bool is_up_to_date(const Device& device, const Recipe& recipe, const AbsentFolders& absent,
                   const RefreshHooks& hooks) {
  runtime::DeviceChooser& chooser = runtime::Access::chooser(device);
  const runtime::StageTimer timer(chooser.counters(), "check");
  if (hooks.before_pass) hooks.before_pass(recipe);
  std::atomic<bool> has_changed = false;
  chooser.threads().run([&] {
    runtime::parallel_for_ranges(recipe.watched.size(), 1, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end && !has_changed; ++i) {
        const Watched& watched = recipe.watched[i];
        if (!absent.hold(watched.path) && !is_as_it_was(watched, hooks)) has_changed = true;
      }
    });
  });
  return !has_changed;
}

}  // namespace

Draft draft_index(const Device& device, const std::string& file, const IndexSources& sources,
                  const IndexListeners& listeners) {
  Recipe recipe{sources, {}};
  recipe.sources.roots.clear();
  add_roots(sources.roots, recipe);
  return write_draft(device, file, recipe, listeners, [&](Collector& collector) {
    collector.add_roots(Bounds(recipe), {}, {}, {});
  });
}

Draft draft_refresh(const Device& device, const std::string& file, const IndexChange& change,
                    const IndexListeners& listeners, const RefreshHooks& hooks) {
  const auto warn = [&](const std::string& message) {
    if (listeners.on_warning) listeners.on_warning(message);
  };
  IndexFile old(file);
  const Recipe earlier = Recipe::read(old);
  const Recipe recipe = changed_sources(earlier, change, file);
  const Bounds bounds(recipe);
  const AbsentFolders absent(earlier, bounds, hooks.keeps_missing_roots);
  for (const std::string& warning : absent.warnings()) warn(warning);

  bool is_whole = true;
  try {
    old.check_everything();
    old.read_journal();
  } catch (const Error& error) {
    // What cannot be read again is not given up without being asked.
    if (error.kind() != ErrorKind::InvalidArgument || !absent.is_empty()) throw;
    warn(file + ": the index is damaged; reading everything again");
    is_whole = false;
  }

  const Header& header = old.header();
  if (is_whole && old.journal().is_blank() && header.version == kFormatVersion &&
      header.unicode_version == finding::unicode_version() &&
      recipe.sources.roots == earlier.sources.roots && change.removed.empty() &&
      recipe.sources.excluded == earlier.sources.excluded &&
      is_up_to_date(device, earlier, absent, hooks)) {
    for (const Watched& watched : earlier.watched) {
      if (watched.reading != Reading::Failed) continue;
      warn(watched.path + ": it still cannot be read; its contents are skipped");
    }
    // The file's time says when it was last known to be right.
    futimens(old.descriptor(), nullptr);
    return {nullptr, old.identity(), recipe, {.paths = old.paths()}};
  }

  // Under another spelling, the exclusions may spare what an earlier listing lacks.
  const bool may_reuse = is_whole && (recipe.sources.excluded.empty() ||
                                      recipe.root_spellings == earlier.root_spellings);
  const KnownFolders known = may_reuse ? KnownFolders(old, earlier) : KnownFolders();
  if (hooks.before_pass) hooks.before_pass(recipe);
  Draft draft = write_draft(device, file, recipe, listeners, [&](Collector& collector) {
    collector.add_roots(bounds, known, absent, hooks.before_folder);
    collector.keep_absent(bounds, absent, old, earlier);
  });
  draft.replaces = old.identity();
  return draft;
}

}  // namespace lockstep::indexing
