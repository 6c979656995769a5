#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "common/command.h"
#include "common/index_names.h"
#include "common/output.h"
#include "common/text_input.h"
#include "lockstep/error.h"
#include "lockstep/index.h"

namespace lockstep::cli {
namespace {

struct IndexOptions {
  IndexSources sources;
  std::vector<std::string> indexes;
  bool read_nul = false;
};

void write_indexes(const Device& device, const IndexOptions& options) {
  IndexSources sources = options.sources;
  if (options.read_nul) sources.list_format = ListFormat::NulSeparated;
  const bool refreshes = sources.roots.empty() && sources.lists.empty();
  const std::vector<std::string> files = index_files(options.indexes);
  if (refreshes && (options.read_nul || sources.one_file_system || !sources.excluded.empty())) {
    throw Error(Error::Kind::InvalidArgument,
                "a refresh keeps the index's own options; to change them, name its folders again");
  }
  if (!refreshes && files.size() > 1) {
    throw Error(Error::Kind::InvalidArgument,
                "-d names several indexes; name one, and write a colon in its name as \\:");
  }

  // Past the limit on file size, a write should fail like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  for (const std::string& file : files) {
    Progress progress;
    const IndexListeners listeners{
        .on_warning = report_warning, .on_progress = [&](std::uint64_t paths) {
          progress.update([&] { return fmt::format("{} paths read", paths); });
        }};
    if (refreshes) report_if_mapping_is_lost(file);
    const IndexSummary summary = refreshes ? refresh_index(device, file, listeners)
                                           : build_index(device, file, sources, listeners);
    if (isatty(STDERR_FILENO) != 0) {
      report_line(fmt::format("{}: paths: {}, folders read: {}", file, summary.paths,
                              summary.folders_read));
    }
  }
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
            &sources.one_file_system}},
      .run =
          [options](const Device& device) {
            write_indexes(device, *options);
            return Exit::Success;
          },
      .examples = {"lockstep index ~ --exclude .git"}};
}

}  // namespace lockstep::cli
