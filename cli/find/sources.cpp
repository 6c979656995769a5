#include "find/sources.h"

#include <unistd.h>

#include <cerrno>

#include "common/file_clashes.h"
#include "common/index_names.h"
#include "common/text_input.h"
#include "find/growing_index.h"
#include "lockstep/error.h"

namespace lockstep::cli {

FindSources::FindSources(const Device& device, std::vector<std::string> roots, CrawlOptions crawl,
                         std::vector<std::string> lists, ListFormat format,
                         const std::vector<std::string>& indexes)
    : device_(device),
      roots_(std::move(roots)),
      crawl_(crawl),
      lists_(std::move(lists)),
      format_(format) {
  refuse_file_clashes(lists_, {"-"});
  if (indexes.empty() && (!roots_.empty() || !lists_.empty())) return;
  const std::vector<std::string> files = index_files(indexes);
  refuse_file_clashes(files, {"-"});
  if (indexes.empty() && access(files.front().c_str(), F_OK) != 0 && errno == ENOENT) {
    throw Error(Error::Kind::Io,
                files.front() +
                    ": there is no index yet; make one with 'lockstep index DIR', or add --root "
                    "DIR or --from-list FILE");
  }
  report_if_mapping_is_lost(files.size() == 1 ? files.front() : "an index");
  for (const std::string& file : files) indexes_.emplace_back(device, file, FileAccess::Map);
}

const PathIndex* FindSources::only_index() const {
  return roots_.empty() && lists_.empty() && indexes_.size() == 1 ? &indexes_.front() : nullptr;
}

void FindSources::search(PathQuery query, const LineSink& matches,
                         const WarningHandler& on_warning) const {
  query.on_unreadable = on_warning;
  if (const PathIndex* index = only_index()) {
    index->search(query, matches);
    return;
  }
  PathSearch paths(device_, query);
  if (!roots_.empty() && !paths.search_folders(roots_, crawl_, matches, on_warning)) return;
  for (const std::string& list : lists_) {
    if (!paths.search_list(open_text(list, FileAccess::Map), format_, matches)) return;
  }
  for (const PathIndex& index : indexes_) {
    if (!paths.search_index(index, matches)) return;
  }
}

PathIndex FindSources::index_of_matches(PathQuery query) const {
  query.terminator = '\0';
  std::string list = empty_path_list();
  LineProgress progress("paths");
  search(
      query,
      [&](const Lines& paths) {
        list += paths.text;
        progress.add(paths);
        return true;
      },
      report_warning);
  return index_of_list(device_, list);
}

}  // namespace lockstep::cli
