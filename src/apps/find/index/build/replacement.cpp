#include "apps/find/index/build/replacement.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <thread>

#include "runtime/errors.h"
#include "runtime/os/os.h"

namespace lockstep::indexing {
namespace {

namespace fs = std::filesystem;
using runtime::Descriptor;

constexpr mode_t kOwnerOnly = 0600;
constexpr int kMostLinks = 40;
// The page cache can keep a write of a whole huge page in one piece, which is then quick to map.
constexpr std::size_t kWriteBytes = std::size_t{2} << 20;

bool is_replaceable(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return true;
  if (!S_ISREG(status.st_mode)) return false;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, kMagic.size()> start = kMagic;
  return read(file.number(), start.data(), start.size()) >= 0 && start == kMagic;
}

// Writers hold it only while they rename. A lock that stays taken is some other program's, and a
// file system may have none; the rename is atomic without it.
void lock_briefly(const Descriptor& folder) {
  for (int tries = 0; tries < 200; ++tries) {
    if (flock(folder.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

int write_at(int descriptor, u64 offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t done = pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno != EINTR) return errno;
    if (done < 0) continue;
    bytes.remove_prefix(done);
    offset += done;
  }
  return 0;
}

Replacement::Replacement(const std::string& path) : name_(path) {
  std::error_code error;
  target_ = fs::absolute(path, error);
  for (int links = 0; fs::is_symlink(target_, error); ++links) {
    if (links == kMostLinks) fail(ELOOP);
    target_ = target_.parent_path() / fs::read_symlink(target_, error);
  }
  if (!is_replaceable(target_)) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: it is not a Lockstep index, so it was left alone; remove it or choose another "
                "name",
                name_);
  }
  file_ = Descriptor(runtime::os::open_unnamed_file(target_.parent_path().c_str(), kOwnerOnly));
  if (file_.number() < 0) {
    const std::string name = fresh_name();
    file_ = Descriptor(open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, kOwnerOnly));
    if (file_.number() < 0) fail(errno);
    temporary_ = name;
  }
  fchmod(file_.number(), kOwnerOnly);
}

Replacement::~Replacement() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

std::string Replacement::fresh_name() const {
  static std::atomic<unsigned> serial = 0;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return target_.parent_path() /
         fmt::format("{}{}-{}-{:x}", kTemporaryPrefix, getpid(), serial++, now);
}

void Replacement::flush() {
  if (const int failure = write_at(file_.number(), written_, pending_)) fail(failure);
  // The disk starts now, so that little is left to wait for at the end.
  runtime::os::start_writing_back(file_.number(), written_, pending_.size());
  written_ += pending_.size();
  pending_.clear();
}

void Replacement::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kWriteBytes - pending_.size());
    pending_ += part;
    bytes.remove_prefix(part.size());
    if (pending_.size() == kWriteBytes) flush();
  }
}

void Replacement::finish(const Header& header) {
  flush();
  if (const int failure = write_at(file_.number(), 0, bytes_of(header))) fail(failure);
  if (fsync(file_.number()) != 0) fail(errno);
}

Descriptor Replacement::share() const {
  Descriptor copy(fcntl(file_.number(), F_DUPFD_CLOEXEC, 0));
  if (copy.number() < 0) fail(errno);
  return copy;
}

bool Replacement::commit(std::optional<FileIdentity> expected) {
  const Descriptor folder(open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  lock_briefly(folder);
  struct stat status {};
  if (expected && stat(target_.c_str(), &status) == 0 && FileIdentity::of(status) != *expected) {
    return false;
  }
  if (temporary_.empty()) {
    const std::string name = fresh_name();
    if (!runtime::os::name_file(file_.number(), name.c_str())) fail(errno);
    temporary_ = name;
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
  flock(folder.number(), LOCK_UN);
  fsync(folder.number());
  return true;
}

void Replacement::fail(int error_number) const {
  const bool is_full = error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG;
  throw_error(ErrorKind::Io, "{}: {}; nothing was changed, so {}", name_,
              runtime::describe_errno(error_number),
              is_full ? "free some space and try again" : "choose a place that can be written");
}

}  // namespace lockstep::indexing
