#include "apps/find/index/build/collector.h"

#include <cerrno>
#include <chrono>

#include "algorithms/lines/source.h"
#include "apps/find/crawl.h"
#include "apps/find/index/format/block.h"
#include "apps/find/list_format.h"
#include "apps/find/query_filter.h"
#include "apps/find/roots.h"
#include "runtime/access.h"
#include "runtime/errors.h"

namespace lockstep::indexing {
namespace {

using finding::FolderListing;
using finding::PathKind;

constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
constexpr u64 kSecondNs = 1'000'000'000;

u64 nanoseconds_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

// Stamps advance by the kernel's tick, or on file systems such as FAT by two seconds.
u64 stamp_resolution_ns(const Stamp& stamp) {
  return stamp.changed_ns % (kSecondNs / 100) == 0 ? 3 * kSecondNs : kSecondNs / 50;
}

}  // namespace

KnownFolders::KnownFolders(const IndexFile& file, const Recipe& recipe) {
  for (const Watched& watched : recipe.watched) {
    if (watched.reading != Reading::Complete) continue;
    folders_.emplace(finding::join_path(watched.path, ""), Known{watched.stamp, {}});
  }
  Block block(file);
  for (u32 number = 0; number < file.header().blocks; ++number) {
    block.open_stored(number);
    if (!block.has(kHasKinds)) continue;
    u32 path = 0;
    for (u32 run = 0; run < block.folders().count; ++run) {
      const auto known = folders_.find(std::string(block.folders()[run]));
      for (; path < block.run_ends()[run]; ++path) {
        const std::string_view name = block.names()[path];
        const PathKind kind = block.kind(path);
        if (known == folders_.end() || kind == PathKind::Unknown || name.empty()) continue;
        FolderListing& listing = known->second.listing;
        listing.entries.push_back({listing.names.size(), static_cast<u32>(name.size()), kind});
        listing.names += name;
      }
    }
  }
}

const FolderListing* KnownFolders::find(const std::string& path, const Stamp& stamp) const {
  const auto known = folders_.find(finding::join_path(path, ""));
  return known != folders_.end() && known->second.stamp == stamp ? &known->second.listing : nullptr;
}

Collector::Collector(Device device, Recipe recipe, const IndexListeners& listeners,
                     PathSorter& paths)
    : device_(std::move(device)),
      listeners_(listeners),
      paths_(paths),
      recipe_(std::move(recipe)),
      start_ns_(nanoseconds_now()) {}

void Collector::watch(const std::string& path, const Stamp& stamp, Reading reading) {
  const bool is_settled = stamp.changed_ns + stamp_resolution_ns(stamp) < start_ns_;
  if (reading == Reading::Complete && !is_settled) reading = Reading::Unsettled;
  const std::lock_guard lock(watched_mutex_);
  recipe_.watched.push_back({path, stamp, reading});
}

void Collector::report_progress(std::size_t more_paths) {
  paths_read_ += more_paths;
  if (listeners_.on_progress) listeners_.on_progress(paths_read_);
}

// The stamp is taken first, so that a change during the reading shows next time.
FolderListing Collector::list_folder(const Bounds& bounds, const Bounds::Root& root,
                                     const std::string& path, const KnownFolders& known,
                                     const BeforeFolder& before_folder) {
  const bool is_root = path == root.path;
  std::optional<struct stat> status = finding::status_of(path, is_root);
  if (status && !bounds.enters(root, path, Stamp::of(*status).device)) {
    watch(path, Stamp::of(*status), Reading::NotEntered);
    return {};
  }
  if (before_folder) {
    before_folder(path, is_root);
    status = finding::status_of(path, is_root);
  }
  const Stamp stamp = status ? Stamp::of(*status) : Stamp();
  if (const auto mount = bounds.mount_points().find(path); mount != bounds.mount_points().end()) {
    const std::lock_guard lock(watched_mutex_);
    recipe_.mounted.push_back({path, mount->second});
  }

  FolderListing listing;
  if (const FolderListing* unchanged = known.find(path, stamp)) {
    listing = *unchanged;
  } else {
    listing = finding::read_folder(path, is_root);
    ++folders_read_;
  }
  watch(path, stamp, listing.error_number != 0 ? Reading::Failed : Reading::Complete);
  // A folder that was deleted during the crawl is not worth a warning.
  if (listing.error_number == ENOENT && !is_root) listing.error_number = 0;
  bounds.drop_excluded(root, path, listing);
  return listing;
}

void Collector::add_roots(const Bounds& bounds, const KnownFolders& known,
                          const AbsentFolders& absent, const BeforeFolder& before_folder) {
  if (bounds.roots().empty()) return;
  for (const Bounds::Root& root : bounds.roots()) {
    if (!absent.hold(root.path)) finding::is_folder_or_throw(root.path);
  }

  const auto add_marked = [&](std::string_view marked) {
    std::size_t count = 0;
    for (; !marked.empty(); ++count) {
      const std::string_view path = marked.data() + 1;
      paths_.add({path, static_cast<PathKind>(marked.front() - '0')});
      marked.remove_prefix(path.size() + 2);
    }
    report_progress(count);
    return true;
  };
  runtime::DeviceChooser& chooser = runtime::Access::chooser(device_);
  const runtime::StageTimer timer(chooser.counters(), "crawl");
  for (const Bounds::Root& root : bounds.roots()) {
    if (absent.hold(root.path)) continue;
    if (!bounds.keeps(root, root.path)) {
      if (listeners_.on_warning) listeners_.on_warning(root.path + ": the root itself is excluded");
      continue;
    }
    if (const auto status = finding::status_of(root.path, true);
        !status || !S_ISDIR(status->st_mode)) {
      watch(root.path, status ? Stamp::of(*status) : Stamp(), Reading::Complete);
    }
    const auto list = [&](const std::string& path, bool) {
      if (absent.hold(path)) return FolderListing();
      return list_folder(bounds, root, path, known, before_folder);
    };
    chooser.threads().run([&] {
      finding::crawl(std::span(&root.path, 1), {kChunkBytes, list, true}, add_marked,
                     listeners_.on_warning);
    });
  }
}

void Collector::keep_absent(const Bounds& bounds, const AbsentFolders& absent,
                            const IndexFile& file, const Recipe& earlier) {
  if (absent.is_empty()) return;
  const auto is_kept = [&](std::string_view path) {
    return absent.hold(path) && bounds.keeps(*bounds.root_of(path), path);
  };
  Block block(file);
  for (u32 number = 0; number < file.blocks(); ++number) {
    block.open(number);
    block.for_each_path([&](std::string_view path, PathKind kind, u32) {
      if (kind != PathKind::Unknown && is_kept(path)) paths_.add({path, kind});
    });
  }
  for (const Watched& watched : earlier.watched) {
    if (!is_kept(watched.path)) continue;
    // The journal's paths are newer than the stamps.
    const bool is_outdated = watched.reading == Reading::Complete && !file.journal().is_blank();
    recipe_.watched.push_back(
        {watched.path, watched.stamp, is_outdated ? Reading::Unsettled : watched.reading});
  }
  for (const Mounted& mounted : earlier.mounted) {
    if (is_kept(mounted.folder)) recipe_.mounted.push_back(mounted);
  }
}

void Collector::add_lists() {
  for (std::string& list : recipe_.sources.lists) {
    const std::optional<struct stat> status = finding::status_of(list, true);
    add_list(
        list == "-" ? TextInput::descriptor(STDIN_FILENO, "standard input") : TextInput::file(list),
        recipe_.sources.list_format);
    const bool is_lasting = list != "-" && status && S_ISREG(status->st_mode) &&
                            list != "/dev/stdin" && !list.starts_with("/dev/fd/") &&
                            !list.starts_with("/proc/");
    list = is_lasting ? finding::absolute_path(list) : "-";
    if (is_lasting) watch(list, Stamp::of(*status), Reading::Complete);
  }
}

void Collector::add_list(TextInput list, ListFormat format) {
  const runtime::StageTimer timer(runtime::Access::chooser(device_).counters(), "read");
  const finding::QueryFilter filter({.excluded = recipe_.sources.excluded});
  lines::Source& source = lines::Source::of(list);
  const char separator = finding::open_path_list(source, format);
  std::vector<lines::LineSpan> spans;
  for (std::string_view text; !(text = source.next_lines(kChunkBytes, separator)).empty();) {
    if (separator != '\0' && text.find('\0') != std::string_view::npos) {
      throw_error(ErrorKind::InvalidArgument,
                  "{}: a path holds a NUL byte; if the list is NUL-separated, use --read0",
                  source.name());
    }
    spans.clear();
    filter.choose(text, separator, spans);
    for (const lines::LineSpan span : spans) {
      paths_.add({text.substr(span.start, span.size), PathKind::Unknown});
    }
    report_progress(spans.size());
  }
}

Recipe Collector::finish() {
  std::vector<Watched>& watched = recipe_.watched;
  std::ranges::sort(watched, [](const Watched& a, const Watched& b) {
    return std::tie(a.path, a.reading) < std::tie(b.path, b.reading);
  });
  // Nested roots visit a folder twice. Unless both visits agree, its paths may mix two states.
  std::vector<Watched> distinct;
  for (Watched& one : watched) {
    if (distinct.empty() || distinct.back().path != one.path) {
      distinct.push_back(std::move(one));
    } else if (one.reading != Reading::NotEntered &&
               (distinct.back().stamp != one.stamp || distinct.back().reading != one.reading)) {
      distinct.back().reading = Reading::Unsettled;
    }
  }
  watched = std::move(distinct);
  std::vector<Mounted>& mounted = recipe_.mounted;
  std::ranges::sort(mounted, {}, &Mounted::folder);
  mounted.erase(std::unique(mounted.begin(), mounted.end()), mounted.end());
  return std::move(recipe_);
}

}  // namespace lockstep::indexing
