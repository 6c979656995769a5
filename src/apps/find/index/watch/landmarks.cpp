#include "apps/find/index/watch/landmarks.h"

#include <cerrno>
#include <filesystem>

#include "apps/find/index/build/bounds.h"

namespace lockstep::indexing {

bool Landmarks::watch(const IndexSources& sources) {
  const std::lock_guard lock(mutex_);
  paths_.clear();
  roots_ = {sources.roots.begin(), sources.roots.end()};
  watches_.start_round();
  bool sees_all = true;
  const auto add = [&](std::string path, bool sees_writes) {
    for (; path.size() > 1; path = parent_of(path), sees_writes = false) {
      paths_.insert(path);
      const int failure = watches_.add(parent_of(path), true, sees_writes);
      sees_all &= failure == 0 || failure == ENOENT || failure == ENOTDIR || failure == EACCES;
    }
  };
  add(index_, false);
  for (const auto* group : {&sources.roots, &sources.lists}) {
    for (const std::string& source : *group) {
      std::error_code unreachable;
      add(source, group == &sources.lists);
      add(std::filesystem::canonical(source, unreachable), group == &sources.lists);
    }
  }
  watches_.end_round();
  return sees_all;
}

Landmarks::News Landmarks::read_events() {
  using runtime::os::FolderEvent;
  const std::lock_guard lock(mutex_);
  News news;
  for (const FolderWatches::Event& event : watches_.read()) {
    if (event.path == index_) {
      news.has_index_moved = true;
    } else if (event.kind == FolderEvent::SubfolderAccess) {
      news.has_source_changed |= roots_.contains(event.path);
    } else {
      news.has_source_changed |=
          event.kind == FolderEvent::EventsLost || paths_.contains(event.path);
    }
  }
  return news;
}

}  // namespace lockstep::indexing
