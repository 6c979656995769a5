#include "apps/find/index/watch/folder_watches.h"

#include <algorithm>
#include <cerrno>

#include "apps/find/roots.h"

namespace lockstep::indexing {

using runtime::os::FolderEvent;

FolderWatches::FolderWatches(std::size_t most_watches)
    : events_(runtime::os::open_folder_events()),
      open_failure_(events_.number() < 0 ? errno : 0),
      most_watches_(most_watches) {}

int FolderWatches::add(const std::string& folder, bool follow_link, bool sees_writes) {
  if (open_failure_ != 0) return open_failure_;
  // Under the lock, so that no event is read before its watch has a path.
  const std::lock_guard lock(mutex_);
  auto known = by_path_.find(folder);
  if (known == by_path_.end() && by_path_.size() >= most_watches_) return ENOSPC;
  const int number =
      runtime::os::watch_folder(events_.number(), folder.c_str(), follow_link, sees_writes);
  if (number < 0) return errno;
  if (known != by_path_.end()) {
    known->second.round = round_;
    if (known->second.number == number) return 0;
    remove(known);
  }
  by_number_.emplace(number, by_path_.emplace(folder, Watch{number, round_}).first);
  return 0;
}

bool FolderWatches::has(const std::string& folder) const {
  const std::lock_guard lock(mutex_);
  return by_path_.contains(folder);
}

FolderWatches::ByPath::iterator FolderWatches::remove(ByPath::iterator folder) {
  const int number = folder->second.number;
  const auto [first, last] = by_number_.equal_range(number);
  by_number_.erase(std::find_if(first, last, [&](auto& one) { return one.second == folder; }));
  if (!by_number_.contains(number)) runtime::os::unwatch_folder(events_.number(), number);
  return by_path_.erase(folder);
}

void FolderWatches::remove_tree(const std::string& folder) {
  const std::lock_guard lock(mutex_);
  if (const auto top = by_path_.find(folder); top != by_path_.end()) remove(top);
  const std::string prefix = finding::join_path(folder, "");
  auto below = by_path_.lower_bound(prefix);
  while (below != by_path_.end() && below->first.starts_with(prefix)) below = remove(below);
}

void FolderWatches::start_round() {
  const std::lock_guard lock(mutex_);
  ++round_;
}

void FolderWatches::end_round() {
  const std::lock_guard lock(mutex_);
  for (auto folder = by_path_.begin(); folder != by_path_.end();) {
    folder = folder->second.round == round_ ? std::next(folder) : remove(folder);
  }
}

std::vector<FolderWatches::Event> FolderWatches::read() {
  const std::lock_guard lock(mutex_);
  std::vector<Event> events;
  for (const FolderEvent& event : runtime::os::read_folder_events(events_.number())) {
    if (event.kind == FolderEvent::EventsLost) events.push_back({event.kind, ""});
    const bool has_ended = event.kind == FolderEvent::WatchEnded;
    const auto [first, last] = by_number_.equal_range(event.watch);
    for (auto one = first; one != last; ++one) {
      const std::string& folder = one->second->first;
      events.push_back({event.kind, has_ended ? folder : finding::join_path(folder, event.name)});
      if (has_ended) by_path_.erase(one->second);
    }
    if (has_ended) by_number_.erase(first, last);
  }
  return events;
}

}  // namespace lockstep::indexing
