#include "apps/find/folder_reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>

#include "runtime/errors.h"

namespace lockstep::finding {
namespace {

using runtime::Descriptor;

constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

struct ShortPath {
  Descriptor base;
  const char* rest;
};

// Opens as many leading folders as it takes to leave a path that the system accepts. Nothing stays
// open between calls, so no depth can exhaust the descriptors. If a step fails, the rest is still
// too long, and using it reports that.
ShortPath shorten(const std::string& path) {
  ShortPath result{Descriptor(AT_FDCWD), path.c_str()};
  for (std::string_view rest = path; rest.size() >= PATH_MAX; result.rest = rest.data()) {
    const std::size_t cut = rest.rfind('/', PATH_MAX - 1);
    if (cut == std::string_view::npos || cut == 0) break;
    const std::string step(rest.substr(0, cut));
    Descriptor next(openat(result.base.number(), step.c_str(), kFolderFlags));
    if (next.number() < 0) break;
    result.base = std::move(next);
    rest.remove_prefix(cut + 1);
  }
  return result;
}

PathKind kind_of_entry(DIR* folder, const dirent& entry) {
  if (entry.d_type != DT_UNKNOWN) return kind_of(DTTOIF(entry.d_type));
  struct stat status {};
  const bool is_there = fstatat(dirfd(folder), entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0;
  return is_there ? kind_of(status.st_mode) : PathKind::Other;
}

}  // namespace

FolderListing read_folder(const std::string& path, bool follow_link) {
  FolderListing listing;
  const ShortPath at = shorten(path);
  Descriptor opened(
      openat(at.base.number(), at.rest, kFolderFlags | (follow_link ? 0 : O_NOFOLLOW)));
  DIR* stream = opened.number() < 0 ? nullptr : fdopendir(opened.number());
  if (stream == nullptr) {
    listing.error_number = errno;
    return listing;
  }
  opened.release();
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(stream, closedir);

  for (;;) {
    errno = 0;
    const dirent* entry = readdir(stream);
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    listing.entries.push_back({listing.names.size(), static_cast<std::uint32_t>(name.size()),
                               kind_of_entry(stream, *entry)});
    listing.names += name;
  }
  listing.error_number = errno;
  std::ranges::sort(listing.entries, {}, [&](FolderEntry entry) { return listing.name_of(entry); });
  return listing;
}

std::optional<struct stat> status_of(const std::string& path, bool follow_link) {
  if (path.find('\0') != std::string::npos) return std::nullopt;
  const ShortPath at = shorten(path);
  struct stat status {};
  if (fstatat(at.base.number(), at.rest, &status, follow_link ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
    return std::nullopt;
  }
  return status;
}

Descriptor open_file(const std::string& path) {
  const ShortPath at = shorten(path);
  return Descriptor(
      openat(at.base.number(), at.rest, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY));
}

PathKind kind_of(mode_t mode) {
  return S_ISDIR(mode) ? PathKind::Folder : S_ISREG(mode) ? PathKind::File : PathKind::Other;
}

PathKind kind_on_disk(const std::string& path) {
  const std::optional<struct stat> status = status_of(path, false);
  return status ? kind_of(status->st_mode) : PathKind::Unknown;
}

bool is_folder_or_throw(const std::string& path) {
  const ShortPath at = shorten(path);
  struct stat status {};
  if (fstatat(at.base.number(), at.rest, &status, 0) == 0) return S_ISDIR(status.st_mode);
  if (fstatat(at.base.number(), at.rest, &status, AT_SYMLINK_NOFOLLOW) == 0) return false;
  const int error_number = errno;
  throw_error(ErrorKind::Io, "{}: {}; name a folder that can be reached",
              path.empty() ? "''" : path, runtime::describe_errno(error_number));
}

}  // namespace lockstep::finding
