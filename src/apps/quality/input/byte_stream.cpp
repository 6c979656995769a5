#include "apps/quality/input/byte_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "runtime/errors.h"
#include "runtime/os/os.h"

namespace lockstep::quality {
namespace {

using runtime::Descriptor;

constexpr std::size_t kPieceBytes = std::size_t{64} << 10;

[[noreturn]] void throw_unreadable(const std::string& name) {
  throw_error(ErrorKind::Io, "{}: {}; name a file that can be read", name,
              runtime::describe_errno(errno));
}

Descriptor open_path(const std::string& path) {
  Descriptor descriptor(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (descriptor.number() < 0) throw_unreadable(path);
  return descriptor;
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (!runtime::os::make_pipe(ends)) {
    throw_error(ErrorKind::Io, "cannot make a pipe: {}", runtime::describe_errno(errno));
  }
  reading = Descriptor(ends[0]);
  writing = Descriptor(ends[1]);
}

ByteStream::ByteStream(const std::string& path)
    : ByteStream(open_path(path), path == "-" ? "standard input" : path) {}

ByteStream::ByteStream(Descriptor descriptor, std::string name)
    : descriptor_(std::move(descriptor)), name_(std::move(name)) {
  struct stat status {};
  if (fstat(descriptor_.number(), &status) != 0) throw_unreadable(name_);
  if (S_ISFIFO(status.st_mode)) runtime::os::enlarge_pipe(descriptor_.number());
  if (!S_ISREG(status.st_mode)) wake_up_.emplace();
}

std::optional<std::uint64_t> ByteStream::bytes_left() const {
  struct stat status {};
  if (wake_up_ || fstat(descriptor(), &status) != 0) return std::nullopt;
  return std::max<off_t>(0, status.st_size - lseek(descriptor(), 0, SEEK_CUR)) + peeked_.size();
}

void ByteStream::cancel() const {
  if (!wake_up_) return;
  [[maybe_unused]] const ssize_t written = write(wake_up_->writing.number(), "", 1);
}

void ByteStream::resume() {
  if (wake_up_) wake_up_.emplace();
}

void ByteStream::watch(int other, std::function<bool()> drain) {
  watched_ = other;
  drain_watched_ = std::move(drain);
}

std::size_t ByteStream::read_some(void* to, std::size_t size) {
  while (true) {
    if (wake_up_) {
      std::array<pollfd, 3> waits = {{{descriptor(), POLLIN, 0},
                                      {wake_up_->reading.number(), POLLIN, 0},
                                      {watched_, POLLIN, 0}}};
      if (poll(waits.data(), waits.size(), -1) < 0 && errno == EINTR) continue;
      if (waits[1].revents != 0) throw Cancelled();
      if (waits[2].revents != 0 && !drain_watched_()) watched_ = -1;
      if (waits[0].revents == 0) continue;
    }
    const ssize_t got = ::read(descriptor(), to, size);
    if (got >= 0) return static_cast<std::size_t>(got);
    if (errno != EINTR && errno != EAGAIN) throw_unreadable(name_);
  }
}

std::string_view ByteStream::peek(std::size_t count) {
  constexpr std::size_t kTypicalLine = 256;
  std::array<char, kPieceBytes> piece;
  while (peeked_.size() < count) {
    const std::size_t wanted = std::clamp(count - peeked_.size(), kTypicalLine, piece.size());
    const std::size_t got = read_some(piece.data(), wanted);
    if (got == 0) break;
    peeked_.append(piece.data(), got);
  }
  return std::string_view(peeked_).substr(0, count);
}

std::size_t ByteStream::read(std::span<std::uint8_t> to) {
  std::size_t done = std::min(to.size(), peeked_.size());
  std::copy_n(peeked_.begin(), done, to.begin());
  peeked_.erase(0, done);
  while (done < to.size()) {
    const std::size_t got = read_some(&to[done], to.size() - done);
    if (got == 0) break;
    done += got;
  }
  return done;
}

std::size_t ByteStream::skip(std::size_t count) {
  if (count == 0) return 0;
  if (const auto left = bytes_left()) {
    count = std::min<std::uint64_t>(count, *left);
    const std::size_t buffered = std::min(count, peeked_.size());
    peeked_.erase(0, buffered);
    lseek(descriptor(), static_cast<off_t>(count - buffered), SEEK_CUR);
    return count;
  }
  std::array<std::uint8_t, kPieceBytes> piece;
  std::size_t done = std::min(count, peeked_.size());
  peeked_.erase(0, done);
  while (done < count) {
    const std::size_t got = read(std::span(piece).first(std::min(piece.size(), count - done)));
    if (got == 0) break;
    done += got;
  }
  return done;
}

std::string ByteStream::read_line(std::size_t limit) {
  std::size_t length = 0;
  while (length < limit && peek(length + 1).size() > length) {
    if (peeked_[length++] == '\n') break;
  }
  std::string line = peeked_.substr(0, length);
  peeked_.erase(0, length);
  return line;
}

}  // namespace lockstep::quality
