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
char** environment();

// A file for writing that has no name, so that it leaves nothing behind however the process ends.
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

// As `text.rfind(byte)`, which goes a byte at a time.
std::size_t find_last(std::string_view text, char byte);

}  // namespace lockstep::runtime::os
