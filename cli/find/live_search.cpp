#include "find/live_search.h"

#include <chrono>
#include <utility>

#include "lockstep/error.h"
#include "runtime/cpu/start_thread.h"

namespace lockstep::cli {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenUpdates{100};

}  // namespace

LiveSearch::LiveSearch(GrowingIndex& paths, std::function<void()> on_ready)
    : paths_(paths),
      on_ready_(std::move(on_ready)),
      thread_(
          runtime::start_thread("search as you type", [this] { serve(closing_.get_token()); })) {}

LiveSearch::~LiveSearch() {
  latest_.request_stop();
  closing_.request_stop();
  thread_.join();
}

void LiveSearch::start(PathQuery query, std::uint64_t limit) {
  const std::lock_guard lock(mutex_);
  std::exchange(latest_, {}).request_stop();
  request_ = {std::move(query), limit};
  ranking_.reset();
  has_request_.notify_one();
}

std::optional<Ranking> LiveSearch::take() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return std::exchange(ranking_, std::nullopt);
}

void LiveSearch::serve(const std::stop_token& closing) {
  const auto is_asked = [this] { return request_.has_value(); };
  Request request{};
  std::unique_lock lock(mutex_);
  for (bool is_new = has_request_.wait(lock, closing, is_asked); !closing.stop_requested();
       is_new = paths_.is_complete()
                    ? has_request_.wait(lock, closing, is_asked)
                    : has_request_.wait_for(lock, closing, kTimeBetweenUpdates, is_asked)) {
    if (request_) request = *std::exchange(request_, std::nullopt);
    const std::stop_token cancelled = latest_.get_token();
    lock.unlock();
    try {
      std::optional<Ranking> ranking;
      if (paths_.update() || is_new) ranking = answer(request, cancelled);
      lock.lock();
      if (!ranking || cancelled.stop_requested()) continue;
      ranking_ = std::move(ranking);
    } catch (...) {
      lock.lock();
      failure_ = std::current_exception();
      return on_ready_();
    }
    on_ready_();
  }
}

Ranking LiveSearch::answer(const Request& request, const std::stop_token& cancelled) const {
  const auto start = std::chrono::steady_clock::now();
  Ranking ranking;
  ranking.searched = paths_.size();
  ranking.is_complete = paths_.is_complete();
  try {
    // A pattern that is half typed is no failure, but a damaged index is.
    matched_bytes(request.query, {});
  } catch (const Error& error) {
    ranking.problem = error.what();
    return ranking;
  }
  const auto keep = [&](const Lines& paths) {
    const std::vector<bool> matched = matched_bytes(request.query, paths);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const auto end = matched.begin() + paths.ends[i] - 1;
      ranking.best.push_back({std::string(paths[i]), {end - std::ssize(paths[i]), end}});
    }
    return !cancelled.stop_requested();
  };
  ranking.total = paths_.rank(request.query, request.limit, keep, cancelled).value_or(0);
  ranking.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return ranking;
}

}  // namespace lockstep::cli
