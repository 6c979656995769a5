#include "apps/find/index/format/index_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "apps/find/index/format/checksum.h"
#include "runtime/errors.h"

namespace lockstep::indexing {
namespace {

constexpr const char* kRebuild = "make it again with 'lockstep index DIR'";

// What the vector loops may read around a part.
constexpr std::size_t kBytesBefore = 64;
constexpr std::size_t kBytesAfter = 128;
// A system call costs as much as copying about this many bytes.
constexpr u64 kNearBytes = 2048;
// Little, since a short search pays for each page of memory that it touches.
constexpr u64 kMostBytesAhead = 24 << 10;

bool fits(const BlockPart& part, std::size_t strings, std::size_t other_bytes) {
  const std::size_t fixed_bytes = other_bytes + strings * sizeof(std::uint16_t);
  return part.bytes >= fixed_bytes && part.text_bytes <= kMaxBlockBytes &&
         part.text_bytes <= part.bytes + strings * (kMaxPrefix + kMaxEnding + 1);
}

}  // namespace

runtime::Descriptor open_index_file(const std::string& path) {
  // Without O_NONBLOCK, a named pipe would wait for a writer.
  runtime::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.number() < 0) {
    const int error_number = errno;
    throw_error(ErrorKind::Io, "{}: {}; {}", path, runtime::describe_errno(error_number),
                error_number == ENOENT ? "make an index with 'lockstep index DIR'"
                                       : "check its path and permissions");
  }
  return file;
}

IndexFile::IndexFile(std::string name, runtime::Descriptor file, FileAccess access)
    : name_(std::move(name)), file_(std::move(file)) {
  struct stat status {};
  if (fstat(file_.number(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: it is not a regular file; name an index that 'lockstep index' wrote", name_);
  }
  identity_ = FileIdentity::of(status);
  size_ = status.st_size;
  read_header();
  if (access == FileAccess::Map) memory_ = mapping_.emplace(file_.number(), size_).text();
}

IndexFile::IndexFile(std::string name, std::string contents)
    : name_(std::move(name)),
      contents_(std::move(contents)),
      memory_(contents_),
      size_(contents_.size()) {
  read_header();
}

void IndexFile::read_header() {
  const std::size_t size = read_some(0, sizeof(Header), reinterpret_cast<char*>(&header_));
  if (!std::equal(kMagic.begin(), kMagic.begin() + std::min(size, kMagic.size()),
                  header_.magic.begin())) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: it is not a Lockstep index; make one with 'lockstep index DIR'", name_);
  }
  // Only the magic and the version keep their places in later formats.
  if (size >= kMagic.size() + sizeof(u32) && header_.version > kFormatVersion) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: the index has format {}, newer than this program's {}; update Lockstep, or {}",
                name_, header_.version, kFormatVersion, kRebuild);
  }
  if (size == sizeof(Header)) {
    const u64 checksum = checksum_of(bytes_of(header_).substr(0, offsetof(Header, checksum)));
    // The limits keep the sums of offsets from wrapping around.
    if (checksum != header_.checksum || header_.version == 0 ||
        header_.filter_bits < kFewestFilterBits || header_.filter_bits > kMostFilterBits ||
        header_.blocks > kMaxBlocks ||
        (header_.directory_offset | header_.recipe_bytes) >> 60 != 0 ||
        (header_.version == 1 && size_ > header_.file_bytes())) {
      throw_damaged();
    }
  }
  if (size < sizeof(Header) || size_ < header_.file_bytes()) {
    throw_error(ErrorKind::InvalidArgument, "{}: the index is truncated; {}", name_, kRebuild);
  }
}

void IndexFile::read_journal() {
  std::string bytes(size_ - header_.file_bytes(), '\0');
  bytes.resize(read_some(header_.file_bytes(), bytes.size(), bytes.data()));
  if (!journal_.load(std::move(bytes), header_)) throw_damaged();
}

// Returns less than `size` only at the end of the file.
std::size_t IndexFile::read_some(u64 offset, std::size_t size, char* bytes) const {
  if (file_.number() < 0) return contents_.copy(bytes, size, offset);
  std::size_t done = 0;
  while (done < size) {
    const ssize_t more =
        pread(file_.number(), bytes + done, size - done, static_cast<off_t>(offset + done));
    if (more == 0) break;
    if (more > 0) {
      done += more;
    } else if (errno != EINTR) {
      throw_error(ErrorKind::Io, "{}: {}; check the disk, or {}", name_,
                  runtime::describe_errno(errno), kRebuild);
    }
  }
  return done;
}

std::string_view IndexFile::read(u64 offset, u64 size, ReadBuffer& buffer) const {
  // A search wants a few scattered rows of the filter, and a page fault costs more than a read.
  if (!memory_.empty() && !(mapping_ && offset >= header_.filter_page_offset(0))) {
    return memory_.substr(offset, size);
  }
  if (offset < buffer.begin_ || offset + size > buffer.end_) {
    const bool follows = offset >= buffer.begin_ && offset < buffer.end_ + kNearBytes;
    const u64 ahead = follows ? std::min(buffer.end_ - buffer.begin_, kMostBytesAhead) : 0;
    const u64 wanted = std::max(std::min(size + ahead, size_ - offset), size);
    if (buffer.bytes_.size() < kBytesBefore + wanted + kBytesAfter) {
      buffer.bytes_.resize(kBytesBefore + wanted + kBytesAfter);
    }
    buffer.begin_ = buffer.end_ = offset;
    buffer.end_ += read_some(offset, wanted, &buffer.bytes_[kBytesBefore]);
    if (offset + size > buffer.end_) throw_damaged();
  }
  return {&buffer.bytes_[kBytesBefore + offset - buffer.begin_], size};
}

std::string_view IndexFile::sealed(u64 offset, u64 size, ReadBuffer& buffer) const {
  const std::string_view bytes = read(offset, size + Header::kSealBytes, buffer);
  if (seal_of(bytes.substr(0, size), offset, header_.salt) != read_as<u64>(&bytes[size])) {
    throw_damaged();
  }
  return bytes.substr(0, size);
}

BlockEntry IndexFile::stored_block(u32 number, ReadBuffer& buffer) const {
  BlockEntry entry{};
  sealed(header_.entry_offset(number), header_.entry_bytes(), buffer)
      .copy(reinterpret_cast<char*>(&entry), sizeof(entry));
  if (header_.version == 1) entry.name_offset = entry.folder_offset + entry.folder_part.bytes;
  const auto is_inside = [end = header_.directory_offset](u64 offset, const BlockPart& part) {
    return offset >= sizeof(Header) && offset <= end && part.bytes <= end - offset;
  };
  if (entry.paths > kMaxBlockPaths || entry.folders == 0 || entry.folders > entry.paths ||
      !is_inside(entry.folder_offset, entry.folder_part) ||
      !is_inside(entry.name_offset, entry.name_part) ||
      !fits(entry.folder_part, entry.folders,
            entry.folders * sizeof(std::uint16_t) + kind_bytes_of(entry)) ||
      !fits(entry.name_part, entry.paths, 0)) {
    throw_damaged();
  }
  return entry;
}

std::string_view IndexFile::part(u64 offset, const BlockPart& part, ReadBuffer& buffer) const {
  const std::string_view bytes = read(offset, part.bytes, buffer);
  if (checksum_of(bytes) != part.checksum) throw_damaged();
  return bytes;
}

std::string_view IndexFile::filter_row(u32 row, ReadBuffer& buffer) const {
  const u32 rows = header_.rows_per_filter_page();
  return sealed(header_.filter_page_offset(row / rows), header_.filter_page_bytes(), buffer)
      .substr(row % rows * header_.filter_row_bytes(), header_.filter_row_bytes());
}

std::string_view IndexFile::recipe(ReadBuffer& buffer) const {
  return sealed(header_.recipe_offset(), header_.recipe_bytes, buffer);
}

void IndexFile::check_everything() const {
  ReadBuffer directory, folders, names;
  u64 paths = 0;
  for (u32 number = 0; number < header_.blocks; ++number) {
    const BlockEntry entry = stored_block(number, directory);
    part(entry.folder_offset, entry.folder_part, folders);
    part(entry.name_offset, entry.name_part, names);
    paths += entry.paths;
  }
  if (paths != header_.paths) throw_damaged();
  for (u32 page = 0; page < header_.filter_pages(); ++page) {
    filter_row(page * header_.rows_per_filter_page(), names);
  }
  recipe(names);
}

void IndexFile::throw_if_overwritten() const {
  Header now{};
  char last = 0;
  read_some(0, sizeof(now), reinterpret_cast<char*>(&now));
  if (bytes_of(now) == bytes_of(header_) && read_some(size_ - 1, 1, &last) == 1) return;
  throw_error(ErrorKind::Io,
              "{}: the index was overwritten while it was open; open it again, and replace an "
              "index by renaming another over it",
              name_);
}

void IndexFile::throw_damaged() const {
  throw_if_overwritten();
  throw_error(ErrorKind::InvalidArgument, "{}: the index is damaged; {}", name_, kRebuild);
}

}  // namespace lockstep::indexing
