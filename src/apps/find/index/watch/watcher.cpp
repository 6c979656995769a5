#include "apps/find/index/watch/watcher.h"

#include <fcntl.h>
#include <poll.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <future>

#include "apps/find/index/build/draft.h"
#include "apps/find/index/watch/landmarks.h"
#include "apps/find/index/watch/watched_tree.h"
#include "runtime/cpu/start_thread.h"

namespace lockstep {
namespace indexing {
namespace {

using Clock = std::chrono::steady_clock;
using runtime::Descriptor;
using namespace std::chrono_literals;

constexpr Clock::time_point kNever = Clock::time_point::max();
// Events that come this close together make one record, and a short-lived file makes none.
constexpr auto kGatherTime = 100ms;
constexpr auto kRetryTime = 60s;
// Rescans that can wait leave the machine this many times their own length at rest.
constexpr int kRestPerRescan = 10;
// Every search reads the whole journal. As a share of the index, its limit keeps the cost of
// rewriting constant for each change.
constexpr u64 kIndexBytesPerJournalByte = 512;

struct Cancelled {};

// Ends a `poll` from another thread.
class Alarm {
 public:
  Alarm() {
    std::array<int, 2> ends{};
    if (!runtime::os::make_pipe(ends)) {
      throw_error(ErrorKind::Io, "cannot make a pipe: {}; close some files",
                  runtime::describe_errno(errno));
    }
    reader_ = Descriptor(ends[0]);
    writer_ = Descriptor(ends[1]);
  }

  int descriptor() const { return reader_.number(); }
  void ring() const { [[maybe_unused]] const auto written = write(writer_.number(), "", 1); }
  void silence() const {
    char byte = 0;
    [[maybe_unused]] const auto taken = read(reader_.number(), &byte, 1);
  }

 private:
  Descriptor reader_, writer_;
};

std::vector<std::string> entries_of(const std::string& folder) {
  const finding::FolderListing listing = finding::read_folder(folder, true);
  std::vector<std::string> entries;
  for (const finding::FolderEntry entry : listing.entries) {
    if (listing.name_of(entry).starts_with(kTemporaryPrefix)) continue;
    entries.emplace_back(listing.name_of(entry)) += static_cast<char>(entry.kind);
  }
  return entries;
}

class Watcher {
 public:
  Watcher(const Device& device, const std::string& file, const IndexListeners& listeners,
          const WatchLimits& limits)
      : device_(device),
        name_(file),
        path_(std::filesystem::absolute(file)),
        home_(std::filesystem::canonical(file).parent_path()),
        listeners_(listeners),
        limits_(limits),
        tree_(limits.most_watches, [this](std::string_view message) { warn(message); }),
        landmarks_(std::filesystem::canonical(file)) {}

  ~Watcher() {
    is_ending_ = true;
    if (rescanner_.joinable()) rescanner_.join();
  }

  void run(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { alarm_.ring(); });
    while (!stop.stop_requested()) {
      if (Clock::now() >= update_time_) update();
      if (rescan_.valid() && rescan_.wait_for(0s) == std::future_status::ready) end_rescan();
      if (!rescan_.valid() && Clock::now() >= rescan_time_) start_rescan();
      wait_for_events();
    }
    update();
  }

 private:
  void warn(std::string_view message) {
    const std::lock_guard lock(listener_mutex_);
    if (listeners_.on_warning) listeners_.on_warning(message);
  }

  // Each rescan meets the same troubles as the one before.
  void warn_if_new(std::string_view message) {
    if (warnings_.emplace(message).second && !earlier_warnings_.contains(message)) warn(message);
  }

  void rescan_after(Clock::duration rest) {
    rest_before_rescan_ = std::min(rest_before_rescan_.value_or(rest), rest);
    if (!rescan_.valid()) rescan_time_ = rescan_end_ + *rest_before_rescan_;
  }

  void wait_for_events() {
    const Clock::time_point until = std::min(update_time_, rescan_.valid() ? kNever : rescan_time_);
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
    std::array<pollfd, 4> sources = {{{alarm_.descriptor(), POLLIN, 0},
                                      {tree_.watches().descriptor(), POLLIN, 0},
                                      {landmarks_.descriptor(), POLLIN, 0},
                                      {mount_events_.number(), POLLPRI, 0}}};
    poll(sources.data(), sources.size(),
         until == kNever ? -1
                         : static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 1 << 30)));
    const auto& [alarm, tree, landmarks, mounts] = sources;
    if (alarm.revents != 0) alarm_.silence();
    if (tree.revents != 0) read_tree_events();
    if (landmarks.revents != 0) {
      const Landmarks::News news = landmarks_.read_events();
      if (news.has_source_changed || (news.has_index_moved && !is_editing_the_index())) {
        rescan_after(kGatherTime);
      }
    }
    if (mounts.revents != 0 &&
        (rescan_.valid() || !bounds_ || Bounds(recipe_).mounts() != bounds_->mounts())) {
      rescan_after(kGatherTime);
    }
  }

  void read_tree_events() {
    const WatchedTree::News news = tree_.read_events(bounds_.get(), touched_);
    if (news.were_events_lost) {
      warn("changes came faster than they could be read, and the queue overflowed; rescanning");
    }
    if (news.were_events_lost || news.has_root_changed) rescan_after(kGatherTime);
    if (!touched_.empty()) update_time_ = std::min(update_time_, Clock::now() + kGatherTime);
  }

  bool is_editing_the_index() const {
    const std::optional<struct stat> status = finding::status_of(path_, true);
    return editor_ && status && FileIdentity::of(*status) == editor_->file().identity();
  }

  void update() {
    if (editor_) tree_.update(touched_, *bounds_, *editor_);
    if (rescan_.valid()) touched_in_rescan_.merge(touched_);
    touched_.clear();
    update_time_ = kNever;
    if (editor_ && !rescan_.valid()) plan_routine_rescan();
  }

  void plan_routine_rescan() {
    const Clock::duration rest = kRestPerRescan * (rescan_end_ - rescan_start_);
    const u64 share = editor_->file().header().file_bytes() / kIndexBytesPerJournalByte;
    if (editor_->journal_bytes() > std::max(limits_.journal_bytes, share) && !has_failed_) {
      rescan_after(rest);
    }
    if (tree_.is_blind() || !sees_landmarks_) {
      rescan_after(std::max<Clock::duration>(rest, limits_.rescan_period));
    }
  }

  void start_rescan() {
    rescan_time_ = kNever;
    rest_before_rescan_.reset();
    rescan_start_ = Clock::now();
    earlier_warnings_ = std::exchange(warnings_, {});
    std::packaged_task<Draft()> task([this] { return rescan(); });
    rescan_ = task.get_future();
    rescanner_ = runtime::start_thread("rescan folders", [this, task = std::move(task)]() mutable {
      task();
      alarm_.ring();
    });
  }

  // On its own thread.
  Draft rescan() {
    const auto end_if_asked = [this] {
      if (is_ending_) throw Cancelled();
    };
    const IndexListeners listeners{
        .on_warning = [this](std::string_view message) { warn_if_new(message); },
        .on_progress =
            [&](u64 paths) {
              end_if_asked();
              const std::lock_guard lock(listener_mutex_);
              if (listeners_.on_progress && !editor_) listeners_.on_progress(paths);
            }};
    const RefreshHooks hooks{
        .before_pass =
            [this](const Recipe& recipe) {
              sees_landmarks_ = landmarks_.watch(recipe.sources);
              tree_.watches().start_round();
              new_home_entries_ = entries_of(home_);
            },
        .before_folder =
            [&](const std::string& folder, bool follow_link) {
              end_if_asked();
              tree_.watch(folder, follow_link);
            },
        // Writing the index changes its folder's stamp, which must not call for writing it again.
        .has_same_entries =
            [this](const std::string& folder) {
              std::error_code unreachable;
              return std::filesystem::equivalent(folder, home_, unreachable) &&
                     home_entries_ == entries_of(home_);
            },
        .keeps_missing_roots = true};
    return draft_refresh(device_, path_, {}, listeners, hooks);
  }

  void end_rescan() {
    rescanner_.join();
    rescan_end_ = Clock::now();
    const bool is_first = !editor_;
    std::future<Draft> rescan = std::move(rescan_);
    std::optional<Draft> draft;
    try {
      draft = rescan.get();
    } catch (const Error& error) {
      if (is_first || !finding::status_of(path_, true)) throw;
      warn_if_new(error.what());
    }
    has_failed_ = !draft;
    if (!draft) {
      rescan_after(kRetryTime);
    } else if (!adopt(*draft)) {
      rescan_after(0s);
    } else if (is_first && listeners_.on_watching) {
      listeners_.on_watching(editor_->paths());
    }
    touched_in_rescan_.clear();
    if (rest_before_rescan_) rescan_after(*rest_before_rescan_);
    if (editor_) plan_routine_rescan();
  }

  // Returns false if another writer came first. Readers never see the new file without the changes
  // that were made while it was written.
  bool adopt(const Draft& draft) {
    auto bounds = std::make_unique<Bounds>(draft.recipe);
    const bool was_ours = editor_ && draft.replaces == editor_->file().identity();
    if (!was_ours && !is_editing_the_index() && has_editor(path_)) throw_already_watched(name_);
    if (draft.file || !was_ours) {
      auto editor =
          std::make_unique<Editor>(name_, draft.file ? draft.file->share() : open_to_edit());
      if (!draft.file &&
          (editor->file().identity() != draft.replaces || !editor->file().journal().is_blank())) {
        return false;
      }
      tree_.watches().end_round();
      tree_.update(touched_in_rescan_, *bounds, *editor);
      if (draft.file && !draft.file->commit(draft.replaces)) return false;
      editor_ = std::move(editor);
      home_entries_ = new_home_entries_;
    }
    recipe_ = draft.recipe;
    bounds_ = std::move(bounds);
    return true;
  }

  Descriptor open_to_edit() const {
    Descriptor file(open(path_.c_str(), O_RDWR | O_CLOEXEC));
    if (file.number() >= 0) return file;
    throw_error(ErrorKind::Io, "{}: {}; a watcher must be able to write it", name_,
                runtime::describe_errno(errno));
  }

  const Device& device_;
  std::string name_;
  std::string path_;  // Absolute, since the program may change its folder.
  std::string home_;  // The folder that holds the index.
  const IndexListeners& listeners_;
  std::mutex listener_mutex_;
  WatchLimits limits_;

  Alarm alarm_;
  Descriptor mount_events_{runtime::os::open_mount_events()};
  WatchedTree tree_;
  Landmarks landmarks_;

  // These three come with the end of the first rescan.
  std::unique_ptr<Editor> editor_;
  std::unique_ptr<const Bounds> bounds_;
  Recipe recipe_;
  std::set<std::string> touched_;
  Clock::time_point update_time_ = kNever;

  std::thread rescanner_;
  std::future<Draft> rescan_;  // Valid while one is under way.
  std::set<std::string> touched_in_rescan_;
  std::optional<Clock::duration> rest_before_rescan_;
  Clock::time_point rescan_time_ = Clock::now();
  Clock::time_point rescan_start_, rescan_end_;
  bool has_failed_ = false;
  std::atomic<bool> is_ending_ = false;

  // The rescan's thread has these to itself while it runs.
  std::set<std::string, std::less<>> warnings_, earlier_warnings_;
  std::optional<std::vector<std::string>> home_entries_, new_home_entries_;
  bool sees_landmarks_ = true;
};

}  // namespace

void watch(const Device& device, const std::string& file, const std::stop_token& stop,
           const IndexListeners& listeners, const WatchLimits& limits) {
  // Closed at once, so that the file can be freed when it is replaced.
  if (has_editor(IndexFile(file).name())) throw_already_watched(file);
  Watcher(device, file, listeners, limits).run(stop);
}

}  // namespace indexing

void watch_index(const Device& device, const std::string& file, const std::stop_token& stop,
                 const IndexListeners& listeners) {
  indexing::watch(device, file, stop, listeners, {});
}

}  // namespace lockstep
