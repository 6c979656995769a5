#include <fcntl.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#endif

#include <cerrno>

#include "runtime/os/os.h"

namespace lockstep::runtime::os {

std::string processor_name() { return {}; }
std::optional<unsigned> allowed_cores() { return std::nullopt; }
int current_core() { return -1; }
void leave_current_core() {}

void advise_huge_pages(void* /*memory*/, std::size_t /*bytes*/) {}

bool make_pipe(std::array<int, 2>& ends) {
  if (pipe(ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

void enlarge_pipe(int /*descriptor*/) {}

bool can_give_to_pipes() { return false; }

ssize_t give_to_pipe(int descriptor, std::string_view bytes) {
  return write(descriptor, bytes.data(), bytes.size());
}

int open_unnamed_file(const char* /*folder*/, mode_t /*mode*/) { return -1; }

bool name_file(int /*unnamed_file*/, const char* /*path*/) {
  errno = EBADF;
  return false;
}

void start_writing_back(int /*file*/, std::uint64_t /*offset*/, std::size_t /*bytes*/) {}

#ifdef __APPLE__
char** environment() { return *_NSGetEnviron(); }
timespec change_time(const struct stat& status) { return status.st_ctimespec; }
timespec modification_time(const struct stat& status) { return status.st_mtimespec; }
#else
char** environment() { return environ; }
timespec change_time(const struct stat& status) { return status.st_ctim; }
timespec modification_time(const struct stat& status) { return status.st_mtim; }
#endif

// /dev is the only one that macOS mounts. Elsewhere it may be an ordinary folder.
std::set<std::uint64_t> pseudo_file_systems() {
  struct stat root {};
  struct stat devices {};
  if (stat("/", &root) != 0 || stat("/dev", &devices) != 0 || devices.st_dev == root.st_dev) {
    return {};
  }
  return {static_cast<std::uint64_t>(devices.st_dev)};
}

std::vector<Mount> mounts() { return {}; }
int open_mount_events() { return -1; }

int open_folder_events() {
  errno = ENOSYS;
  return -1;
}

int watch_folder(int /*events*/, const char* /*path*/, bool /*follow_link*/, bool /*sees_writes*/) {
  return open_folder_events();
}

void unwatch_folder(int /*events*/, int /*watch*/) {}
std::vector<FolderEvent> read_folder_events(int /*events*/) { return {}; }

std::size_t find_last(std::string_view text, char byte) { return text.rfind(byte); }

}  // namespace lockstep::runtime::os
