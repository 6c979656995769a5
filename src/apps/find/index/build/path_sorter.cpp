#include "apps/find/index/build/path_sorter.h"

#include <algorithm>
#include <cstring>

#include "algorithms/sort/strings.h"
#include "apps/find/index/format/format.h"
#include "lockstep/dedup.h"
#include "lockstep/sort.h"
#include "runtime/access.h"

namespace lockstep::indexing {
namespace {

using finding::PathKind;

constexpr std::size_t kPieceBytes = std::size_t{1} << 20;
constexpr std::size_t kKeysAhead = 32;

// NUL-terminated strings, named by where they start, for `sorting::sort_strings`.
struct TerminatedStrings {
  const char* text;

  const char* rest(u32 start, std::size_t round) const {
    return text + start + sizeof(u64) * round;
  }
  void prefetch(u32 start, std::size_t round) const { __builtin_prefetch(rest(start, round)); }
  u64 key(u32 start, std::size_t round) const {
    constexpr u64 kOnes = 0x0101010101010101;
    const auto word = read_as<u64>(rest(start, round));
    const u64 nuls = (word - kOnes) & ~word & (0x80 * kOnes);
    return __builtin_bswap64(word & ((nuls & -nuls) - 1));
  }
  static bool is_last(u64 key) { return (key & 0xFF) == 0; }
  bool less(u32 a, u32 b, std::size_t round) const {
    return std::strcmp(rest(a, round), rest(b, round)) < 0;
  }
};

}  // namespace

void PathSorter::Run::set_latest(std::size_t shared, std::string_view rest) {
  latest_size = shared + rest.size();
  if (latest.size() < latest_size) latest.resize(latest_size);
  rest.copy(latest.data() + shared, rest.size());
}

void PathSorter::Run::append(Path path, std::size_t shared) {
  const std::string_view rest = path.text.substr(shared);
  constexpr std::size_t kMostNumberBytes = 10;
  if (pieces.empty() || pieces.back().size() + rest.size() + kMostNumberBytes > kPieceBytes) {
    pieces.emplace_back().reserve(kPieceBytes);
  }
  append_number(shared << 2 | static_cast<u64>(path.kind), pieces.back());
  append_number(rest.size(), pieces.back());
  pieces.back() += rest;
  set_latest(shared, rest);
}

bool PathSorter::Run::read_next() {
  if (unread.empty()) {
    if (std::exchange(is_reading, true)) pieces.pop_front();
    if (pieces.empty()) return false;
    unread = pieces.front();
  }
  u64 shared_and_kind = 0;
  u64 size = 0;
  take_number(unread, shared_and_kind);
  take_number(unread, size);
  kind = static_cast<PathKind>(shared_and_kind & 3);
  set_latest(shared_and_kind >> 2, unread.substr(0, size));
  unread.remove_prefix(size);
  return true;
}

PathSorter::PathSorter(Device device, std::size_t chunk_bytes)
    : device_(std::move(device)), chunk_bytes_(chunk_bytes) {}

void PathSorter::add(Path path) {
  Run& rising = runs_.front();
  const std::size_t shared = common_prefix(path.text, rising.text());
  if (path.text.substr(shared, 1) > rising.text().substr(shared, 1)) {
    return rising.append(path, shared);
  }
  strays_ += static_cast<char>('0' + static_cast<int>(path.kind));
  strays_.append(path.text).push_back('\0');
  if (strays_.size() >= chunk_bytes_) sort_strays();
}

void PathSorter::sort_strays() {
  // Repeats go first, since equal strings would take the most rounds to sort.
  if (distinct_.size() < strays_.size() + sizeof(u64)) {
    distinct_ = runtime::HostPages(strays_.size() + strays_.size() / 8 + sizeof(u64));
  }
  char* const distinct = distinct_.data<char>();
  std::size_t distinct_bytes = 0;
  std::vector<u32> starts;
  LineDedup(device_, {.separator = '\0'}).add(TextInput::memory(strays_), [&](const Lines& lines) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      starts.push_back(static_cast<u32>(distinct_bytes + (i == 0 ? 0 : lines.ends[i - 1]) + 1));
    }
    distinct_bytes += lines.text.copy(distinct + distinct_bytes, lines.text.size());
    return true;
  });
  strays_.clear();
  {
    const runtime::StageTimer timer(runtime::Access::chooser(device_).counters(), "sort");
    sorting::sort_strings(
        TerminatedStrings{distinct}, starts, runtime::Access::chooser(device_).threads(),
        [&](std::span<u64> keys, std::span<u32> values, std::span<const u32> offsets) {
          sort_pairs(device_, keys, values, {.segments = Segments::at(offsets)});
        });
  }

  Run& run = runs_.emplace_back();
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (i + kKeysAhead < starts.size()) {
      __builtin_prefetch(&distinct[starts[i + kKeysAhead]]);
      __builtin_prefetch(&distinct[starts[i + kKeysAhead]] + 64);
    }
    const Path path{&distinct[starts[i]], static_cast<PathKind>(distinct[starts[i] - 1] - '0')};
    run.append(path, common_prefix(path.text, run.text()));
  }
}

void PathSorter::finish() {
  if (!strays_.empty()) sort_strays();
  std::string().swap(strays_);
  distinct_ = {};
  for (Run& run : runs_) {
    if (run.read_next()) heap_.push_back(&run);
  }
  std::ranges::sort(heap_, {}, &Run::text);
}

void PathSorter::advance_first_run() {
  if (!heap_.front()->read_next()) {
    heap_.front() = heap_.back();
    heap_.pop_back();
  }
  for (std::size_t parent = 0, child = 1; child < heap_.size(); child = 2 * parent + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1]->text() < heap_[child]->text()) ++child;
    if (heap_[parent]->text() <= heap_[child]->text()) break;
    std::swap(heap_[parent], heap_[child]);
    parent = child;
  }
}

const PathSorter::Path* PathSorter::next() {
  if (heap_.empty()) return nullptr;
  merged_ = {merged_text_.assign(heap_.front()->text()), PathKind::Unknown};
  do {
    merged_.kind = std::max(merged_.kind, heap_.front()->kind);
    advance_first_run();
  } while (!heap_.empty() && heap_.front()->text() == merged_.text);
  return &merged_;
}

}  // namespace lockstep::indexing
