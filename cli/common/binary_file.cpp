#include "common/binary_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <random>
#include <system_error>
#include <utility>

#include "common/output.h"
#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

Error io_error(const std::string& name, int error_number, std::string_view next_step) {
  return {Error::Kind::Io, fmt::format("{}: {}; {}", name,
                                       std::generic_category().message(error_number), next_step)};
}

std::atomic<const char*> unfinished_file = nullptr;

void remove_unfinished_file(int signal_number) {
  if (const char* path = unfinished_file.load()) unlink(path);
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void remove_on_signals(const char* path) {
  unfinished_file = path;
  // Past the limit on file size, a write should fail like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(number, remove_unfinished_file) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw io_error(name_, errno, "name a file that can be read");
}

InputFile::~InputFile() { close(descriptor_); }

std::optional<std::uint64_t> InputFile::bytes_left() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::max<off_t>(0, status.st_size - lseek(descriptor_, 0, SEEK_CUR));
}

std::size_t InputFile::read(void* to, std::size_t size) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t got = ::read(descriptor_, static_cast<char*>(to) + done, size - done);
    if (got == 0) break;
    if (got > 0) done += static_cast<std::size_t>(got);
    if (got < 0 && errno != EINTR) throw io_error(name_, errno, "name a file that can be read");
  }
  return done;
}

std::string InputFile::read_text(std::size_t size) {
  std::string text(size, '\0');
  text.resize(read(text.data(), size));
  return text;
}

std::filesystem::path link_target(std::filesystem::path path) {
  while (std::filesystem::is_symlink(path)) {
    path = path.parent_path() / std::filesystem::read_symlink(path);
  }
  return path;
}

bool names_open_stream(std::string_view path) {
  return path == "-" || path == "/dev/stdout" || path.starts_with("/dev/fd/");
}

OutputFile::OutputFile(const std::string& path) : name_(path), target_(path) {
  if (path == "-") return;
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) fail(errno);
  // A pipe or a device cannot be replaced, and nor can a file that the shell has opened for us.
  if (exists && (!S_ISREG(status.st_mode) || names_open_stream(path))) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) fail(errno);
  open_beside_target();
  if (exists) fchmod(descriptor_, status.st_mode & 0777);
}

void OutputFile::open_beside_target() {
  target_ = link_target(target_);
  const std::string temporary =
      target_.parent_path() / fmt::format(".lockstep-{}-{:08x}", getpid(), std::random_device()());
  descriptor_ = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail(errno);
  temporary_ = temporary;
  remove_on_signals(temporary_.c_str());
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
  unfinished_file = nullptr;
}

void OutputFile::write(std::string_view bytes) {
  if (descriptor_ < 0) return write_output(bytes);
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    if (written < 0 && errno == EPIPE) throw OutputClosed();
    if (written < 0 && errno != EINTR) fail(errno);
  }
}

void OutputFile::finish() {
  if (temporary_.empty()) return;
  if (close(std::exchange(descriptor_, -1)) != 0 ||
      rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail(errno);
  }
  unfinished_file = nullptr;
  temporary_.clear();
}

void OutputFile::fail(int error_number) const {
  throw io_error(name_, error_number, "choose another place with -o");
}

}  // namespace lockstep::cli
