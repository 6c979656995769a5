#include "find/growing_index.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/cpu/start_thread.h"

namespace lockstep::cli {
namespace {

// The last shard is indexed again on each update, and a smaller one would not occupy all threads.
constexpr std::size_t kShardBytes = std::size_t{32} << 20;
// A thread that takes longer to stop is waiting for a pipe or a disk, which may be for ever.
constexpr std::chrono::milliseconds kTimeToStop{200};

}  // namespace

struct GrowingIndex::Arrivals {
  explicit Arrivals(Device on) : device(std::move(on)) {}

  // Only the gathering thread writes `list`, so it reads it without the lock.
  bool add(const Lines& paths) {
    if (is_unwanted) return false;
    std::unique_lock lock(mutex);
    list += paths.text;
    count += paths.size();
    lock.unlock();
    if (list.size() < kShardBytes) return true;
    auto shard = std::make_shared<const PathIndex>(index_of_list(device, list));
    lock.lock();
    full_shards.push_back(std::move(shard));
    list = empty_path_list();
    return true;
  }

  void run(const Gather& gather) {
    std::exception_ptr thrown;
    try {
      gather([this](const Lines& paths) { return add(paths); });
    } catch (...) {
      thrown = std::current_exception();
    }
    const std::lock_guard lock(mutex);
    failure = thrown;
    has_ended = true;
    ended.notify_all();
  }

  const Device device;
  std::thread thread;
  std::atomic<bool> is_unwanted = false;

  std::mutex mutex;
  std::condition_variable ended;
  std::vector<std::shared_ptr<const PathIndex>> full_shards;
  std::string list = empty_path_list();
  std::uint64_t count = 0;
  bool has_ended = false;
  std::exception_ptr failure;
};

GrowingIndex::GrowingIndex(const Device& device, Gather gather)
    : arrivals_(std::make_shared<Arrivals>(device)) {
  arrivals_->thread = runtime::start_thread(
      "read the paths", [shared = arrivals_, work = std::move(gather)] { shared->run(work); });
}

GrowingIndex::~GrowingIndex() {
  if (!arrivals_) return;
  arrivals_->is_unwanted = true;
  std::unique_lock lock(arrivals_->mutex);
  if (arrivals_->ended.wait_for(lock, kTimeToStop, [this] { return arrivals_->has_ended; })) {
    arrivals_->thread.join();
  } else {
    arrivals_->thread.detach();
  }
}

bool GrowingIndex::update() {
  if (is_complete()) return false;
  std::unique_lock lock(arrivals_->mutex);
  if (arrivals_->failure) std::rethrow_exception(arrivals_->failure);
  is_complete_ = arrivals_->has_ended;
  if (paths_taken_ == arrivals_->count) return is_complete_;
  paths_taken_ = arrivals_->count;
  shards_ = arrivals_->full_shards;
  const std::string list = arrivals_->list;
  lock.unlock();
  shards_.push_back(std::make_shared<const PathIndex>(index_of_list(arrivals_->device, list)));
  return true;
}

std::uint64_t GrowingIndex::size() const {
  return whole_ != nullptr ? whole_->size() : paths_taken_;
}

std::optional<std::uint64_t> GrowingIndex::rank(const PathQuery& query, std::uint64_t limit,
                                                const LineSink& best,
                                                const std::stop_token& stop) const {
  if (whole_ != nullptr) return whole_->rank(query, limit, best, stop);
  if (shards_.size() == 1) return shards_.front()->rank(query, limit, best, stop);

  // The best of all are among the best of each.
  PathQuery with_nuls = query;
  with_nuls.terminator = '\0';
  std::string finalists = empty_path_list();
  const auto keep = [&](const Lines& paths) {
    finalists += paths.text;
    return true;
  };
  std::uint64_t total = 0;
  for (const auto& shard : shards_) {
    const std::optional<std::uint64_t> matches = shard->rank(with_nuls, limit, keep, stop);
    if (!matches) return std::nullopt;
    total += *matches;
  }
  if (!index_of_list(arrivals_->device, finalists).rank(query, limit, best, stop)) {
    return std::nullopt;
  }
  return total;
}

}  // namespace lockstep::cli
