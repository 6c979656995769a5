// Takes paths in any order and gives the distinct ones in byte order. It holds them front-coded, in
// sorted runs, so its memory is a fraction of their size.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "apps/find/folder_reader.h"
#include "lockstep/device.h"
#include "runtime/cpu/host_pages.h"

namespace lockstep::indexing {

class PathSorter {
 public:
  struct Path {
    std::string_view text;
    finding::PathKind kind;
  };

  // Paths that come out of order are sorted `chunk_bytes` at a time.
  PathSorter(Device device, std::size_t chunk_bytes);

  // The text is not empty and holds no NUL.
  void add(Path path);

  // Call it once, between the last `add` and the first `next`.
  void finish();
  // Null at the end. The path lasts until the next call. Of its kinds, a known one wins.
  const Path* next();

 private:
  // Written from start to end, and then read likewise.
  struct Run {
    void append(Path path, std::size_t shared);
    bool read_next();
    std::string_view text() const { return {latest.data(), latest_size}; }
    void set_latest(std::size_t shared, std::string_view rest);

    std::deque<std::string> pieces;
    std::string_view unread;
    bool is_reading = false;
    std::string latest;  // Longer than the path that it holds.
    std::size_t latest_size = 0;
    finding::PathKind kind = finding::PathKind::Unknown;
  };

  void sort_strays();
  void advance_first_run();

  Device device_;
  std::size_t chunk_bytes_;
  std::deque<Run> runs_ = {Run()};  // The first takes the paths that come in rising order.
  std::string strays_;              // The others: the digit of a kind, the path, and a NUL.
  runtime::HostPages distinct_;     // In huge pages, since sorting reads it at random.
  std::vector<Run*> heap_;
  std::string merged_text_;
  Path merged_{};
};

}  // namespace lockstep::indexing
