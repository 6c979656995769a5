// Ranks on a thread of its own, so that keys never wait for a search.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "find/growing_index.h"

namespace lockstep::cli {

struct Ranking {
  struct Match {
    std::string path;
    std::vector<bool> matched_bytes;
  };

  std::vector<Match> best;
  std::uint64_t total = 0;
  std::uint64_t searched = 0;
  bool is_complete = false;  // Whether all the paths had arrived.
  double seconds = 0;
  std::string problem;  // Why the pattern cannot be searched for, if it cannot.
};

class LiveSearch {
 public:
  // `on_ready` is called from that thread.
  LiveSearch(GrowingIndex& paths, std::function<void()> on_ready);
  ~LiveSearch();

  // Cancels the search in flight.
  void start(PathQuery query, std::uint64_t limit);

  // The answer to the latest `start`, once, and again whenever more paths have arrived. It throws
  // what the search threw.
  std::optional<Ranking> take();

 private:
  struct Request {
    PathQuery query;
    std::uint64_t limit;
  };

  void serve(const std::stop_token& closing);
  Ranking answer(const Request& request, const std::stop_token& cancelled) const;

  GrowingIndex& paths_;
  std::function<void()> on_ready_;
  std::mutex mutex_;
  std::condition_variable_any has_request_;
  std::optional<Request> request_;
  std::stop_source latest_;
  std::optional<Ranking> ranking_;
  std::exception_ptr failure_;
  std::stop_source closing_;
  std::thread thread_;  // Last, so that it starts after the rest are made.
};

}  // namespace lockstep::cli
