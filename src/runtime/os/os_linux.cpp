#include <fcntl.h>
#include <sched.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "runtime/os/os.h"

namespace lockstep::runtime::os {
namespace {

// Not tmpfs: people keep real files there.
constexpr std::string_view kPseudoTypes[] = {
    "autofs",     "binfmt_misc", "bpf",       "cgroup",   "cgroup2", "configfs",
    "debugfs",    "devpts",      "devtmpfs",  "efivarfs", "fusectl", "fuse.lxcfs",
    "hugetlbfs",  "mqueue",      "nfsd",      "nsfs",     "proc",    "pstore",
    "rpc_pipefs", "securityfs",  "selinuxfs", "sysfs",    "tracefs"};

constexpr const char* kMountTable = "/proc/self/mountinfo";

// The table writes blanks and backslashes as a backslash and three octal digits.
std::string unescaped(std::string text) {
  for (std::size_t at = 0; (at = text.find('\\', at)) != std::string::npos; ++at) {
    text.replace(at, 4, 1,
                 static_cast<char>(std::strtol(text.substr(at + 1, 3).c_str(), nullptr, 8)));
  }
  return text;
}

// proc(5) describes the table. A line's type follows a lone dash.
std::vector<Mount> read_mounts(bool pseudo) {
  std::vector<Mount> found;
  std::ifstream table(kMountTable);
  for (std::string line; std::getline(table, line);) {
    std::istringstream fields(line);
    std::string word, source, point;
    unsigned major_number = 0;
    unsigned minor_number = 0;
    char colon = 0;
    fields >> word >> word >> major_number >> colon >> minor_number >> source >> point;
    while (fields >> word && word != "-") {
    }
    if (!(fields >> word) || (std::ranges::count(kPseudoTypes, word) != 0) != pseudo) continue;
    found.push_back({makedev(major_number, minor_number), unescaped(source), unescaped(point)});
  }
  return found;
}

}  // namespace

std::string processor_name() {
  std::ifstream table("/proc/cpuinfo");
  for (std::string line; std::getline(table, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return {};
}

std::optional<unsigned> allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof(allowed), &allowed) != 0) return std::nullopt;
  return CPU_COUNT(&allowed);
}

int current_core() { return sched_getcpu(); }

void leave_current_core() {
  const int core = current_core();
  cpu_set_t allowed;
  if (core < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof(others), &others) == 0) {
    sched_setaffinity(0, sizeof(allowed), &allowed);
  }
}

void advise_huge_pages(void* memory, std::size_t bytes) { madvise(memory, bytes, MADV_HUGEPAGE); }

bool make_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC) == 0; }

void enlarge_pipe(int descriptor) { fcntl(descriptor, F_SETPIPE_SZ, 1 << 20); }

bool can_give_to_pipes() {
  std::string choices;
  std::getline(std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled"), choices);
  return !choices.empty() && choices.find("[never]") == std::string::npos;
}

ssize_t give_to_pipe(int descriptor, std::string_view bytes) {
  const iovec pages{const_cast<char*>(bytes.data()), bytes.size()};
  const ssize_t given = vmsplice(descriptor, &pages, 1, 0);
  return given >= 0 || errno == EPIPE ? given : write(descriptor, bytes.data(), bytes.size());
}

char** environment() { return environ; }

int open_unnamed_file(const char* folder, mode_t mode) {
  // Without /proc it could never get a name.
  if (access("/proc/self/fd", X_OK) != 0) return -1;
  return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
}

bool name_file(int unnamed_file, const char* path) {
  const std::string self = "/proc/self/fd/" + std::to_string(unnamed_file);
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

void start_writing_back(int file, std::uint64_t offset, std::size_t bytes) {
  sync_file_range(file, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                  SYNC_FILE_RANGE_WRITE);
}

timespec change_time(const struct stat& status) { return status.st_ctim; }
timespec modification_time(const struct stat& status) { return status.st_mtim; }

std::set<std::uint64_t> pseudo_file_systems() {
  std::set<std::uint64_t> devices;
  for (const Mount& mount : read_mounts(true)) devices.insert(mount.device);
  return devices;
}

std::vector<Mount> mounts() { return read_mounts(false); }

int open_mount_events() { return open(kMountTable, O_RDONLY | O_CLOEXEC); }

int open_folder_events() { return inotify_init1(IN_NONBLOCK | IN_CLOEXEC); }

int watch_folder(int events, const char* path, bool follow_link, bool sees_writes) {
  return inotify_add_watch(events, path,
                           IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_ONLYDIR |
                               IN_EXCL_UNLINK | IN_MASK_ADD | (follow_link ? 0 : IN_DONT_FOLLOW) |
                               (sees_writes ? IN_CLOSE_WRITE : 0));
}

void unwatch_folder(int events, int watch) { inotify_rm_watch(events, watch); }

std::vector<FolderEvent> read_folder_events(int events) {
  std::vector<FolderEvent> found;
  alignas(inotify_event) char bytes[1 << 16];
  const ssize_t size = read(events, bytes, sizeof(bytes));
  for (ssize_t at = 0; at < size;) {
    const auto& event = *reinterpret_cast<const inotify_event*>(bytes + at);
    at += static_cast<ssize_t>(sizeof(event) + event.len);
    const auto has = [&](std::uint32_t flags) { return (event.mask & flags) != 0; };
    if (has(IN_UNMOUNT) || (has(IN_ATTRIB) && (!has(IN_ISDIR) || event.len == 0))) continue;
    found.push_back({has(IN_Q_OVERFLOW)    ? FolderEvent::EventsLost
                     : has(IN_IGNORED)     ? FolderEvent::WatchEnded
                     : has(IN_CLOSE_WRITE) ? FolderEvent::FileWritten
                     : has(IN_ATTRIB)      ? FolderEvent::SubfolderAccess
                                           : FolderEvent::EntryChanged,
                     event.wd, event.len != 0 ? event.name : ""});
  }
  return found;
}

std::size_t find_last(std::string_view text, char byte) {
  const void* found = text.empty() ? nullptr : memrchr(text.data(), byte, text.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

}  // namespace lockstep::runtime::os
