#include "apps/find/index/mounts.h"

#include <sys/sysmacros.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <string>
#include <string_view>

namespace lockstep::indexing {
namespace {

// Not tmpfs: people keep real files there.
constexpr std::string_view kPseudoTypes[] = {
    "autofs",     "binfmt_misc", "bpf",       "cgroup",   "cgroup2", "configfs",
    "debugfs",    "devpts",      "devtmpfs",  "efivarfs", "fusectl", "fuse.lxcfs",
    "hugetlbfs",  "mqueue",      "nfsd",      "nsfs",     "proc",    "pstore",
    "rpc_pipefs", "securityfs",  "selinuxfs", "sysfs",    "tracefs"};

}  // namespace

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

}  // namespace lockstep::indexing
