#include "apps/find/index/build/collector.h"

#include <chrono>

#include "algorithms/lines/source.h"
#include "apps/find/crawl.h"
#include "apps/find/index/format/block.h"
#include "apps/find/list_format.h"
#include "apps/find/query_filter.h"
#include "apps/find/roots.h"
#include "runtime/access.h"
#include "runtime/errors.h"
#include "runtime/os/os.h"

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
    block.open(number);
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

Collector::Collector(Device device, const IndexSources& sources, const IndexListeners& listeners,
                     PathSorter& paths)
    : device_(std::move(device)),
      listeners_(listeners),
      paths_(paths),
      recipe_{sources, {}},
      kept_({.excluded = sources.excluded}),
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
FolderListing Collector::list_folder(const std::string& path, bool is_root, u64 root_device,
                                     const KnownFolders& known) {
  const std::optional<struct stat> status = finding::status_of(path, is_root);
  const Stamp stamp = status ? Stamp::of(*status) : Stamp();
  const bool is_out_of_bounds =
      status && stamp.device != root_device &&
      (recipe_.sources.one_file_system || pseudo_devices_.contains(stamp.device));
  if (is_out_of_bounds) {
    watch(path, stamp, Reading::NotEntered);
    return {};
  }

  FolderListing listing;
  if (const FolderListing* unchanged = known.find(path, stamp)) {
    listing = *unchanged;
  } else {
    listing = finding::read_folder(path, is_root);
    ++folders_read_;
  }
  watch(path, stamp, listing.error_number != 0 ? Reading::Failed : Reading::Complete);
  if (!kept_.patterns.empty()) {
    std::erase_if(listing.entries, [&](finding::FolderEntry entry) {
      return !kept_.matches(finding::join_path(path, listing.name_of(entry)));
    });
  }
  return listing;
}

void Collector::add_roots(const KnownFolders& known) {
  std::vector<std::string>& roots = recipe_.sources.roots;
  if (roots.empty()) return;
  for (std::string& root : roots) {
    finding::is_folder_or_throw(root);
    root = finding::absolute_path(root);
  }
  roots = finding::spell_roots(roots);
  pseudo_devices_ = runtime::os::pseudo_file_systems();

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
  for (const std::string& root : roots) {
    if (!kept_.matches(root)) {
      if (listeners_.on_warning) listeners_.on_warning(root + ": the root itself is excluded");
      continue;
    }
    const std::optional<struct stat> status = finding::status_of(root, true);
    const Stamp stamp = status ? Stamp::of(*status) : Stamp();
    if (!status || !S_ISDIR(status->st_mode)) watch(root, stamp, Reading::Complete);
    const auto list = [&](const std::string& path, bool is_root) {
      return list_folder(path, is_root, stamp.device, known);
    };
    chooser.threads().run([&] {
      finding::crawl(std::span(&root, 1), {kChunkBytes, list, true}, add_marked,
                     listeners_.on_warning);
    });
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
  return std::move(recipe_);
}

}  // namespace lockstep::indexing
