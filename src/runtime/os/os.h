// All that Lockstep asks of the system beyond what Linux and macOS have in common. os_linux.cpp
// answers with Linux's own calls, and os_posix.cpp without them: slower in places, never different.
#pragma once

#include <sys/stat.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::runtime::os {

// Empty if the system does not tell.
std::string processor_name();
// The cores that the process may use, if that is quick to learn.
std::optional<unsigned> allowed_cores();
// Negative if unknown.
int current_core();
// Moves the calling thread to another core, if it may use one. It is not pinned there.
void leave_current_core();

// A hint for whole huge pages that have not been touched yet.
void advise_huge_pages(void* memory, std::size_t bytes);

// As `pipe`, but both ends are closed on exec.
bool make_pipe(std::array<int, 2>& ends);
// A hint. The usual 64 KiB would wake a reader of video fifty times a frame.
void enlarge_pipe(int descriptor);
// Whether the next call is worth making. It is only if fresh memory comes in huge pages.
bool can_give_to_pipes();
// The pipe takes the pages themselves instead of a copy, so they must never be written again.
// Otherwise as `write`, which stands in where the system cannot do this.
ssize_t give_to_pipe(int descriptor, std::string_view bytes);
char** environment();

// A new file that has no name, so that it leaves nothing behind however the process ends.
// Negative if there can be none in this folder.
int open_unnamed_file(const char* folder, mode_t mode);
// Sets errno if it fails.
bool name_file(int unnamed_file, const char* path);
// A hint that the disk may start on these bytes now.
void start_writing_back(int file, std::uint64_t offset, std::size_t bytes);

timespec change_time(const struct stat& status);
timespec modification_time(const struct stat& status);
// The device numbers of mounted file systems, such as /proc, whose files the kernel makes up.
std::set<std::uint64_t> pseudo_file_systems();

struct Mount {
  std::uint64_t device;
  std::string
      source;  // The folder of its file system that it shows: "/" unless it is a bind mount.
  std::string point;
};
// In the order they were made, without pseudo file systems. Empty if the system does not tell.
std::vector<Mount> mounts();
// A descriptor on which `poll` reports POLLPRI after each change to those. Negative if there is
// none.
int open_mount_events();

struct FolderEvent {
  enum Kind {
    EntryChanged,     // It was made, removed or renamed.
    SubfolderAccess,  // Its permissions may have changed.
    FileWritten,
    WatchEnded,
    EventsLost,
  };

  Kind kind;
  int watch;
  std::string name;
};
// A descriptor that is readable when a watched folder has changed. These two return a negative
// number and set errno if they fail. A folder gives the same watch under any of its paths.
int open_folder_events();
int watch_folder(int events, const char* path, bool follow_link, bool sees_writes);
void unwatch_folder(int events, int watch);
// Does not wait.
std::vector<FolderEvent> read_folder_events(int events);

// As `text.rfind(byte)`, which goes a byte at a time.
std::size_t find_last(std::string_view text, char byte);

}  // namespace lockstep::runtime::os
