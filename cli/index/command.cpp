#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <set>

#include "common/command.h"
#include "common/index_names.h"
#include "common/output.h"
#include "index/status.h"
#include "lockstep/error.h"
#include "lockstep/index.h"

namespace lockstep::cli {
namespace {

struct IndexOptions {
  IndexSources sources;
  IndexChange change;
  std::vector<std::string> indexes;
  bool read_nul = false;
  bool watch = false;
  bool status = false;
  bool json = false;

  bool builds() const { return !sources.roots.empty() || !sources.lists.empty(); }
  bool changes() const { return !change.added.empty() || !change.removed.empty(); }
};

void check_index_options(const IndexOptions& options, std::size_t file_count) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw Error(Error::Kind::InvalidArgument, message);
  };
  const bool has_own_options = options.read_nul || options.sources.one_file_system ||
                               (!options.sources.excluded.empty() && !options.changes());
  const bool writes_one = options.builds() || options.changes() || options.watch;
  require(!options.status || !(writes_one || has_own_options),
          "--status changes nothing; give it with -d alone");
  require(options.status || !options.json, "--json is for --status; give that too");
  require(
      !options.builds() || !options.changes(),
      "a DIR or a list replaces all sources, while --add and --remove keep the others; give one "
      "kind");
  require(options.builds() || !has_own_options,
          "a refresh keeps the index's own options; to change them, name its folders again");
  require(!writes_one || file_count == 1,
          "-d names several indexes; name one, and write a colon in its name as \\:");
  require(!options.watch || std::ranges::count(options.sources.lists, "-") == 0,
          "a list on standard input cannot be watched; put it in a file");
}

bool has_watcher(const std::string& file) {
  try {
    return index_status(file).is_watched;
  } catch (const Error&) {
    return false;
  }
}

void write_index_file(const Device& device, const std::string& file, const IndexOptions& options) {
  // A second watcher must not replace the first one's sources on its way to being refused.
  if (options.watch && has_watcher(file)) return watch_index(device, file, {});

  const auto tell_terminal = [&](const std::string& news) {
    if (isatty(STDERR_FILENO) != 0) report_line(file + ": " + news);
  };
  Progress progress;
  // A watcher starts with a refresh, which meets the build's troubles again.
  std::set<std::string, std::less<>> early_warnings;
  bool is_watching = false;
  const IndexListeners listeners{
      .on_warning =
          [&](std::string_view message) {
            if (is_watching || early_warnings.emplace(message).second) report_warning(message);
          },
      .on_progress =
          [&](std::uint64_t paths) {
            progress.update([&] { return fmt::format("{} paths read", paths); });
          },
      .on_watching =
          [&](std::uint64_t paths) {
            is_watching = true;
            tell_terminal(fmt::format("paths: {}; watching for changes until Ctrl-C", paths));
          }};

  std::optional<IndexSummary> summary;
  if (options.builds()) {
    IndexSources sources = options.sources;
    if (options.read_nul) sources.list_format = ListFormat::NulSeparated;
    summary = build_index(device, file, sources, listeners);
  } else if (options.changes() || !options.watch) {
    IndexChange change = options.change;
    change.excluded = options.sources.excluded;
    summary = change_index(device, file, change, listeners);
  }
  if (options.watch) {
    watch_index(device, file, {}, listeners);
  } else if (summary) {
    tell_terminal(
        fmt::format("paths: {}, folders read: {}", summary->paths, summary->folders_read));
  }
}

void run_index(const Device& device, const IndexOptions& options) {
  const std::vector<std::string> files = index_files(options.indexes);
  check_index_options(options, files.size());
  if (options.status) return print_index_status(files, options.json);
  // Past the limit on file size, a write should fail like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  for (const std::string& file : files) write_index_file(device, file, options);
}

}  // namespace

Command index_command() {
  const auto options = std::make_shared<IndexOptions>();
  IndexSources& sources = options->sources;
  return {
      .name = "index",
      .help = "Index paths for 'find'; with no DIR or list, refresh the index",
      .options =
          {{"DIR", "", "Folders to index, with all below them", &sources.roots},
           {"--from-list", "FILE",
            "Index a list of paths, or - for standard input; may be repeated", &sources.lists},
           {"--read0", "", "Lists are separated by NUL, not by lines", &options->read_nul},
           {"-d,--database", "INDEX",
            "The index file (default: $XDG_CACHE_HOME/lockstep/paths.index)", &options->indexes},
           {"--exclude", "GLOB", "Leave out this name or glob, and all below it; may be repeated",
            &sources.excluded},
           {"--one-file-system", "", "Enter no other file system below a DIR",
            &sources.one_file_system},
           {"--add", "DIR", "Add this folder to the index's sources; may be repeated",
            &options->change.added},
           {"--remove", "DIR", "Take this folder or list from its sources; may be repeated",
            &options->change.removed},
           {"--watch", "", "Then keep the index current, until stopped", &options->watch},
           {"--status", "", "Print its sources, count and age, and whether it is watched",
            &options->status},
           {"--json", "", "Print the status as JSON", &options->json}},
      .run =
          [options](const Device& device) {
            run_index(device, *options);
            return Exit::Success;
          },
      .examples = {"lockstep index ~ --exclude .git", "lockstep index --add /etc",
                   "lockstep index --watch"}};
}

}  // namespace lockstep::cli
