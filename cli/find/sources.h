// Where `lockstep find` looks.
#pragma once

#include <string>
#include <vector>

#include "lockstep/index.h"

namespace lockstep::cli {

class FindSources {
 public:
  // `indexes` are the values of -d. With no source at all, the default index is used.
  FindSources(const Device& device, std::vector<std::string> roots, CrawlOptions crawl,
              std::vector<std::string> lists, ListFormat format,
              const std::vector<std::string>& indexes);

  // Null unless one index is all that there is.
  const PathIndex* only_index() const;

  // Passes on each match once: those of the roots, then of the lists, then of the indexes.
  void search(PathQuery query, const LineSink& matches, const WarningHandler& on_warning) const;

  PathIndex index_of_matches(PathQuery query) const;

 private:
  Device device_;
  std::vector<std::string> roots_;
  CrawlOptions crawl_;
  std::vector<std::string> lists_;
  ListFormat format_;
  std::vector<PathIndex> indexes_;
};

}  // namespace lockstep::cli
