#include "find/live_search.h"

#include <chrono>
#include <system_error>
#include <utility>

#include "lockstep/error.h"

namespace lockstep::cli {

LiveSearch::LiveSearch(const PathIndex& index, std::function<void()> on_ready)
    : index_(index), on_ready_(std::move(on_ready)) {
  try {
    thread_ = std::jthread([this](const std::stop_token& closing) { serve(closing); });
  } catch (const std::system_error& error) {
    throw Error(Error::Kind::OutOfMemory,
                "cannot start a thread to search as you type: " + error.code().message() +
                    "; raise the limit on processes or memory");
  }
}

LiveSearch::~LiveSearch() { latest_.request_stop(); }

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
  std::unique_lock lock(mutex_);
  while (has_request_.wait(lock, closing, [this] { return request_.has_value(); })) {
    const Request request = *std::exchange(request_, std::nullopt);
    const std::stop_token cancelled = latest_.get_token();
    lock.unlock();
    try {
      Ranking ranking = answer(request, cancelled);
      lock.lock();
      if (cancelled.stop_requested()) continue;
      ranking_ = std::move(ranking);
    } catch (...) {
      lock.lock();
      failure_ = std::current_exception();
    }
    on_ready_();
  }
}

Ranking LiveSearch::answer(const Request& request, const std::stop_token& cancelled) const {
  const auto start = std::chrono::steady_clock::now();
  Ranking ranking;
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
  ranking.total = index_.rank(request.query, request.limit, keep, cancelled).value_or(0);
  ranking.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return ranking;
}

}  // namespace lockstep::cli
