#include "apps/find/index/watch/editor.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

#include "apps/find/index/build/replacement.h"
#include "runtime/errors.h"

namespace lockstep::indexing {
namespace {

// A file system without locks refuses nothing.
bool is_refused(int descriptor, int lock) {
  return flock(descriptor, lock | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

bool has_editor(const std::string& file) {
  const runtime::Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return is_refused(opened.number(), LOCK_SH);
}

void throw_already_watched(const std::string& file) {
  throw_error(ErrorKind::Io, "{}: it is being watched already; stop that watcher first", file);
}

Editor::Editor(const std::string& name, runtime::Descriptor file)
    : file_(name, std::move(file)),
      block_(file_),
      first_paths_(file_.header().blocks),
      end_(file_.size()) {
  // `has_editor` holds the lock for an instant.
  for (int tries = 0; is_refused(file_.descriptor(), LOCK_EX); ++tries) {
    if (tries == 20) throw_already_watched(name);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  file_.read_journal();
}

// Closing would leave the lock with a forked child.
Editor::~Editor() { flock(file_.descriptor(), LOCK_UN); }

const std::vector<Editor::Stored>& Editor::paths_of(u32 block) {
  if (std::exchange(latest_block_, block) == block) return latest_paths_;
  block_.open_stored(block);
  latest_paths_.resize(block_.size());
  block_.for_each_path([&](std::string_view path, finding::PathKind kind, u32 place) {
    latest_paths_[place].path = path;
    latest_paths_[place].kind = kind;
  });
  return latest_paths_;
}

// The last block that starts at or before `path`, or else the first.
u32 Editor::block_for(std::string_view path) {
  const auto starts_by_then = [&](std::string& first) {
    if (first.empty()) {
      block_.open_stored(static_cast<u32>(&first - first_paths_.data()));
      first = block_.whole_path(0, 0);
    }
    return first <= path;
  };
  const auto after =
      std::partition_point(first_paths_.begin() + 1, first_paths_.end(), starts_by_then);
  return static_cast<u32>(after - first_paths_.begin() - 1);
}

void Editor::keep_only(const std::string& from, const std::string& to, KindsByPath& wanted) {
  const auto stays = [&](std::string_view path, finding::PathKind kind) {
    const auto found = wanted.find(path);
    const bool is_listed = kind == finding::PathKind::Unknown;
    if (found == wanted.end() || (!is_listed && found->second != kind)) return is_listed;
    wanted.erase(found);
    return true;
  };
  for (auto added = added_.lower_bound(from); added != added_.end() && added->first < to;) {
    if (stays(added->first, added->second.kind)) {
      ++added;
    } else {
      record_.drop_added(added->second.serial);
      added = added_.erase(added);
    }
  }
  const u32 last = block_for(to);
  for (u32 number = block_for(from); number <= last; ++number) {
    const std::vector<Stored>& paths = paths_of(number);
    auto one = std::ranges::lower_bound(paths, from, {}, &Stored::path);
    for (; one != paths.end() && one->path < to; ++one) {
      const PathNumber stored = number * kMaxBlockPaths + static_cast<u32>(one - paths.begin());
      if (dropped_.contains(stored) || stays(one->path, one->kind)) continue;
      dropped_.insert(stored);
      record_.drop_stored(stored);
    }
  }
}

void Editor::replace_tree(const std::string& top, KindsByPath paths) {
  // With no root in it, the index has no place for anything below one.
  if (first_paths_.empty()) return;
  keep_only(top, top + '\0', paths);
  keep_only(top + '/', top + static_cast<char>('/' + 1), paths);
  for (const auto& [path, kind] : paths) {
    record_.add(path, kind, block_for(path));
    added_.emplace(path, Added{next_serial_++, kind});
  }
}

void Editor::publish() {
  // A first record, even an empty one, tells open readers to follow this file.
  if (record_.is_empty() && journal_bytes() != 0) return;
  file_.throw_if_overwritten();
  const std::string bytes = std::exchange(record_, {}).to_bytes(end_, file_.header().salt);
  if (const int failure = write_at(file_.descriptor(), end_, bytes)) {
    throw_error(ErrorKind::Io, "{}: {}; it lacks the latest changes, so mend that and watch again",
                file_.name(), runtime::describe_errno(failure));
  }
  end_ += bytes.size();
}

}  // namespace lockstep::indexing
