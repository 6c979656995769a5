#include "algorithms/lines/source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "runtime/errors.h"
#include "runtime/os/os.h"

namespace lockstep::lines {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;
// Smaller files are read in order; that also suits /proc and /sys, whose sizes are made up.
constexpr std::uint64_t kSmallestSeekableFile = std::uint64_t{256} << 10;
// One byte would do, but the kernel copies a misaligned range at two thirds of the speed.
constexpr std::uint64_t kLookBehind = 64;
constexpr std::size_t kFirstLookAhead = 1024;
constexpr std::size_t kSmallestRead = std::size_t{64} << 10;
// A busy writer refills a pipe within this time; a person typing does not.
constexpr int kArrivalMilliseconds = 1;

bool wait_until_readable(int descriptor, int milliseconds) {
  pollfd readable{descriptor, POLLIN, 0};
  return poll(&readable, 1, milliseconds) > 0;
}

std::size_t read_some(int descriptor, std::span<char> to, std::string_view name) {
  for (;;) {
    const ssize_t bytes = read(descriptor, to.data(), to.size());
    if (bytes >= 0) return static_cast<std::size_t>(bytes);
    if (errno == EAGAIN) {
      wait_until_readable(descriptor, -1);
    } else if (errno != EINTR) {
      throw_unreadable(name, errno);
    }
  }
}

}  // namespace

void throw_unreadable(std::string_view name, int error_number) {
  throw_error(ErrorKind::Io, "{}: {}; {}", name, runtime::describe_errno(error_number),
              error_number == EISDIR ? "name a file instead" : "check its path and permissions");
}

void throw_line_too_long(std::string_view name) {
  throw_error(ErrorKind::Capacity,
              "{}: a line is longer than the limit of {} MiB; check its format", name,
              kMaxLineBytes >> 20);
}

std::string_view SeekableText::view(std::uint64_t begin, std::uint64_t end,
                                    std::vector<char>& buffer, std::size_t kept) const {
  const std::size_t bytes = end - begin;
  if (descriptor < 0) return {memory + begin, bytes};
  if (buffer.size() < bytes) buffer.resize(bytes);
  while (kept < bytes) {
    const ssize_t got = pread(descriptor, &buffer[kept], bytes - kept,
                              static_cast<off_t>(file_offset + begin + kept));
    if (got == 0) throw_error(ErrorKind::Io, "{}: it shrank while being read; try again", name);
    if (got < 0 && errno != EINTR) throw_unreadable(name, errno);
    if (got > 0) kept += static_cast<std::size_t>(got);
  }
  return {buffer.data(), bytes};
}

OwnedLines lines_starting_in(const SeekableText& text, std::uint64_t begin, std::uint64_t end,
                             char separator, std::vector<char>& buffer) {
  if (text.mapping != nullptr) {
    text.mapping->release_behind(text.file_offset + begin, text.file_offset + end);
  }
  // The byte before the range says whether a line starts at its very beginning.
  const std::uint64_t from = begin - std::min(begin, kLookBehind);
  const std::size_t range_bytes = end - from;
  std::string_view window = text.view(from, std::min(end + kFirstLookAhead, text.size), buffer);

  const std::string_view before_starts = window.substr(0, range_bytes - 1);
  const std::size_t first_start =
      begin == 0 ? 0 : before_starts.find(separator, begin - from - 1) + 1;
  if (begin != 0 && first_start == 0) return {};
  const std::size_t last_start = before_starts.rfind(separator) + 1;

  std::size_t last_end = window.find(separator, range_bytes - 1);
  while (last_end == kNotFound && from + window.size() < text.size &&
         window.size() - last_start <= kMaxLineBytes) {
    const std::size_t searched = window.size();
    const std::size_t wanted = std::min(2 * searched, last_start + kMaxLineBytes + 1);
    window = text.view(from, std::min(from + wanted, text.size), buffer, searched);
    last_end = window.find(separator, searched);
  }
  if (std::min(last_end, window.size()) - last_start > kMaxLineBytes) {
    return {window.substr(first_start, last_start - first_start), true};
  }
  return {window.substr(0, last_end == kNotFound ? kNotFound : last_end + 1).substr(first_start)};
}

Source& Source::of(TextInput& input) {
  if (!input.source_) throw_error(ErrorKind::InvalidArgument, "the input was moved from");
  return *input.source_;
}

Source::Source(std::string_view text)
    : name_("the text"), seekable_(SeekableText::in_memory(name_, text)) {}

Source::Source(TextInput::Reader read, std::string name)
    : name_(std::move(name)), read_(std::move(read)) {}

Source::Source(int descriptor, runtime::Descriptor owned, std::string name, FileAccess access)
    : name_(std::move(name)), owned_(std::move(owned)), descriptor_(descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) throw_unreadable(name_, errno);
  if (S_ISDIR(status.st_mode)) throw_unreadable(name_, EISDIR);
  const off_t position = S_ISREG(status.st_mode) ? lseek(descriptor, 0, SEEK_CUR) : -1;
  if (position >= 0 && status.st_size - position >= off_t{kSmallestSeekableFile}) {
    seekable_ = {.name = name_,
                 .descriptor = descriptor,
                 .file_offset = static_cast<std::uint64_t>(position),
                 .size = static_cast<std::uint64_t>(status.st_size - position)};
    lseek(descriptor, status.st_size, SEEK_SET);
    if (access == FileAccess::Map && !mapping_.emplace(descriptor, status.st_size).text().empty()) {
      seekable_->mapping = &*mapping_;
      seekable_->memory = mapping_->text().data() + position;
      seekable_->descriptor = -1;
    }
    return;
  }
  if (S_ISFIFO(status.st_mode)) runtime::os::enlarge_pipe(descriptor);
  read_ = [this](std::span<char> to) { return read_some(descriptor_, to, name_); };
}

bool Source::fill(std::size_t most_bytes) {
  if (ended_) return false;
  if (head_ != 0) {
    std::memmove(buffer_.data(), buffered().data(), buffered().size());
    tail_ -= std::exchange(head_, 0);
  }
  // Grown with the text, so that a small input stays cheap.
  const std::size_t room = std::min(most_bytes, std::max(tail_, kSmallestRead));
  if (buffer_.size() < tail_ + room) buffer_.resize(tail_ + room);
  const std::span<char> free_space(&buffer_[tail_], std::min(most_bytes, buffer_.size() - tail_));
  const std::size_t got = read_(free_space);
  if (got > free_space.size()) {
    throw_error(ErrorKind::InvalidArgument, "{}: the reader returned more than it had room for",
                name_);
  }
  tail_ += got;
  ended_ = got == 0;
  return !ended_;
}

bool Source::more_has_arrived() const {
  return descriptor_ < 0 || wait_until_readable(descriptor_, kArrivalMilliseconds);
}

std::string_view Source::peek(std::size_t bytes, std::optional<char> separator) {
  if (seekable_)
    return seekable_->view(0, std::min<std::uint64_t>(bytes, seekable_->size), buffer_);
  while (buffered().size() < bytes && !(separator && buffered().find(*separator) != kNotFound) &&
         fill(kSmallestRead)) {
  }
  return buffered().substr(0, bytes);
}

void Source::skip(std::size_t bytes) {
  if (!seekable_) {
    head_ += bytes;
    return;
  }
  if (seekable_->descriptor < 0) seekable_->memory += bytes;
  seekable_->file_offset += bytes;
  seekable_->size -= bytes;
}

std::optional<SeekableText> Source::take_seekable() {
  const std::optional<SeekableText> rest = seekable_;
  if (rest) skip(rest->size);
  return rest;
}

std::string_view Source::next_lines(std::size_t bytes, char separator) {
  if (seekable_) {
    if (seekable_->size == 0) return {};
    const std::uint64_t end = std::min<std::uint64_t>(bytes, seekable_->size);
    const OwnedLines lines = lines_starting_in(*seekable_, 0, end, separator, buffer_);
    if (lines.text.empty()) throw_line_too_long(name_);
    skip(lines.text.size());
    return lines.text;
  }

  while (buffered().size() < bytes && more_has_arrived() && fill(bytes - buffered().size())) {
  }
  std::size_t last_end = buffered().rfind(separator);
  while (last_end == kNotFound) {
    const std::size_t searched = buffered().size();
    if (searched > kMaxLineBytes) throw_line_too_long(name_);
    if (!fill(std::min(bytes, kMaxLineBytes + 1 - searched))) break;
    if (buffered().find(separator, searched) != kNotFound) last_end = buffered().rfind(separator);
  }
  const std::string_view lines =
      buffered().substr(0, last_end == kNotFound ? kNotFound : last_end + 1);
  head_ += lines.size();
  return lines;
}

}  // namespace lockstep::lines
