#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "runtime/os/os.h"

namespace lockstep::runtime::os {
namespace {

// Not tmpfs: people keep real files there.
constexpr std::string_view kPseudoTypes[] = {
    "autofs",     "binfmt_misc", "bpf",       "cgroup",   "cgroup2", "configfs",
    "debugfs",    "devpts",      "devtmpfs",  "efivarfs", "fusectl", "fuse.lxcfs",
    "hugetlbfs",  "mqueue",      "nfsd",      "nsfs",     "proc",    "pstore",
    "rpc_pipefs", "securityfs",  "selinuxfs", "sysfs",    "tracefs"};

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

char** environment() { return environ; }

int open_unnamed_file(const char* folder, mode_t mode) {
  // Without /proc it could never get a name.
  if (access("/proc/self/fd", X_OK) != 0) return -1;
  return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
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

// proc(5) describes the table: the device is the third field, and the type follows a lone dash.
std::set<std::uint64_t> pseudo_file_systems() {
  std::set<std::uint64_t> devices;
  std::ifstream table("/proc/self/mountinfo");
  for (std::string line; std::getline(table, line);) {
    unsigned major_number = 0;
    unsigned minor_number = 0;
    const std::size_t dash = line.find(" - ");
    if (dash == std::string::npos ||
        std::sscanf(line.c_str(), "%*u %*u %u:%u", &major_number, &minor_number) != 2) {
      continue;
    }
    const std::string_view rest = std::string_view(line).substr(dash + 3);
    if (std::ranges::count(kPseudoTypes, rest.substr(0, rest.find(' '))) != 0) {
      devices.insert(makedev(major_number, minor_number));
    }
  }
  return devices;
}

std::size_t find_last(std::string_view text, char byte) {
  const void* found = text.empty() ? nullptr : memrchr(text.data(), byte, text.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

}  // namespace lockstep::runtime::os
