#include "apps/find/query/file_conditions.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "apps/find/cpu/search.h"
#include "apps/find/folder_reader.h"
#include "runtime/os/os.h"

namespace lockstep::finding {
namespace {

constexpr std::size_t kReadBytes = std::size_t{64} << 10;

// The kernel copies to an aligned place half as fast again. What the last read left goes before it.
struct alignas(4096) ReadBuffer {
  static constexpr std::size_t kStart = kMaxSubstringBytes;
  char bytes[kStart + kReadBytes];
};

// A file may carry any time, and microseconds reach only some 292,000 years.
FileTime time_of(const struct stat& status) {
  constexpr std::int64_t kFurthest = std::int64_t{1} << 43;
  const timespec time = runtime::os::modification_time(status);
  return FileTime(
      std::chrono::seconds(std::clamp<std::int64_t>(time.tv_sec, -kFurthest, kFurthest)) +
      std::chrono::microseconds(time.tv_nsec / 1000));
}

}  // namespace

FileConditions::FileConditions(const PathQuery& query)
    : min_size_(query.min_size),
      max_size_(query.max_size),
      changed_after_(query.changed_after),
      changed_before_(query.changed_before),
      contains_(query.contains),
      on_unreadable_(query.on_unreadable) {}

bool FileConditions::hold_for(const std::string& path, const struct stat& status) const {
  if (needs_regular_file() && !S_ISREG(status.st_mode)) return false;
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (size < min_size_.value_or(size) || size > max_size_.value_or(size)) return false;
  if (changed_after_ && time_of(status) < *changed_after_) return false;
  if (changed_before_ && time_of(status) >= *changed_before_) return false;
  return !contains_ || file_holds_text(path, size, *contains_);
}

bool FileConditions::file_holds_text(const std::string& path, std::uint64_t size,
                                     const std::string& text) const {
  const runtime::Descriptor file = open_file(path);
  if (file.number() < 0) {
    report_unreadable(path, errno);
    return false;
  }
  thread_local const auto buffer = std::make_unique<ReadBuffer>();
  char* const fresh = buffer->bytes + ReadBuffer::kStart;
  std::size_t kept = 0;
  for (std::uint64_t total = 0;;) {
    const ssize_t got = read(file.number(), fresh, kReadBytes);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) report_unreadable(path, errno);
    if (got <= 0) return false;
    const std::string_view window(fresh - kept, kept + static_cast<std::size_t>(got));
    if (text.empty() || holds_substring(window, text)) return true;
    // This saves a call. A file in /proc, whose size is made up, is read to its end.
    total += static_cast<std::uint64_t>(got);
    if (total == size && got < ssize_t{kReadBytes}) return false;
    kept = std::min(window.size(), text.size() - 1);
    std::memmove(fresh - kept, window.data() + window.size() - kept, kept);
  }
}

void FileConditions::report_unreadable(const std::string& path, int error_number) const {
  if (!on_unreadable_ || error_number == ENOENT) return;
  const std::lock_guard lock(*warning_mutex_);
  on_unreadable_(path + ": " + runtime::describe_errno(error_number) + "; it is left out");
}

}  // namespace lockstep::finding
