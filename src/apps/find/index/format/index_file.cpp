#include "apps/find/index/format/index_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "apps/find/index/format/checksum.h"
#include "runtime/cpu/descriptor.h"
#include "runtime/errors.h"

namespace lockstep::indexing {
namespace {

constexpr const char* kRebuild = "make it again with 'lockstep index DIR'";

bool fits(const BlockPart& part, std::size_t strings, std::size_t other_bytes) {
  const std::size_t fixed_bytes = other_bytes + strings * sizeof(std::uint16_t);
  return part.bytes >= fixed_bytes && part.text_bytes <= kMaxBlockBytes &&
         part.text_bytes <= part.bytes + strings * (kMaxPrefix + kMaxEnding + 1);
}

}  // namespace

IndexFile::IndexFile(const std::string& path) : name_(path) {
  // Without O_NONBLOCK, a named pipe would wait for a writer.
  const runtime::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (file.number() < 0 || fstat(file.number(), &status) != 0) {
    const int error_number = errno;
    throw_error(ErrorKind::Io, "{}: {}; {}", name_, runtime::describe_errno(error_number),
                error_number == ENOENT ? "make an index with 'lockstep index DIR'"
                                       : "check its path and permissions");
  }
  if (!S_ISREG(status.st_mode)) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: it is not a regular file; name an index that 'lockstep index' wrote", name_);
  }
  identity_ = {static_cast<u64>(status.st_dev), status.st_ino};
  bytes_ = mapping_.emplace(file.number(), status.st_size).text();
  if (bytes_.empty() && status.st_size != 0) {
    throw_error(ErrorKind::Io, "{}: it cannot be mapped; keep it on a local file system", name_);
  }
  read_header();
}

IndexFile::IndexFile(std::string name, std::string contents)
    : name_(std::move(name)), contents_(std::move(contents)), bytes_(contents_) {
  read_header();
}

void IndexFile::read_header() {
  const std::string_view magic(kMagic.data(), kMagic.size());
  if (!magic.starts_with(bytes_.substr(0, magic.size()))) {
    throw_error(ErrorKind::InvalidArgument,
                "{}: it is not a Lockstep index; make one with 'lockstep index DIR'", name_);
  }
  // Only the magic and the version keep their places in later formats.
  if (bytes_.size() >= magic.size() + sizeof(u32)) {
    if (const auto version = read_as<u32>(&bytes_[magic.size()]); version > kFormatVersion) {
      throw_error(
          ErrorKind::InvalidArgument,
          "{}: the index has format {}, newer than this program's {}; update Lockstep, or {}",
          name_, version, kFormatVersion, kRebuild);
    }
  }
  if (bytes_.size() >= sizeof(Header)) {
    header_ = read_as<Header>(bytes_.data());
    const u64 checksum = checksum_of(bytes_of(header_).substr(0, offsetof(Header, checksum)));
    // The limits keep the sums of offsets from wrapping around.
    if (checksum != header_.checksum || header_.version != kFormatVersion ||
        header_.filter_bits < kFewestFilterBits || header_.filter_bits > kMostFilterBits ||
        header_.blocks > kMaxBlocks ||
        (header_.directory_offset | header_.recipe_bytes) >> 60 != 0 ||
        bytes_.size() > header_.file_bytes()) {
      throw_damaged();
    }
  }
  if (bytes_.size() < sizeof(Header) || bytes_.size() < header_.file_bytes()) {
    throw_error(ErrorKind::InvalidArgument, "{}: the index is truncated; {}", name_, kRebuild);
  }
}

std::string_view IndexFile::sealed(u64 offset, u64 size) const {
  const std::string_view bytes = bytes_.substr(offset, size);
  if (seal_of(bytes, offset, header_.salt) != read_as<u64>(&bytes_[offset + size])) throw_damaged();
  return bytes;
}

std::string_view IndexFile::checked(u64 offset, const BlockPart& part) const {
  const std::string_view bytes = bytes_.substr(offset, part.bytes);
  if (checksum_of(bytes) != part.checksum) throw_damaged();
  return bytes;
}

BlockEntry IndexFile::block(u32 number) const {
  const auto entry =
      read_as<BlockEntry>(sealed(header_.entry_offset(number), sizeof(BlockEntry)).data());
  const u64 end = header_.directory_offset;
  if (entry.paths > kMaxBlockPaths || entry.folders == 0 || entry.folders > entry.paths ||
      entry.offset < sizeof(Header) || entry.offset > end ||
      u64{entry.folder_part.bytes} + entry.name_part.bytes > end - entry.offset ||
      !fits(entry.folder_part, entry.folders,
            entry.folders * sizeof(std::uint16_t) + kind_bytes_of(entry)) ||
      !fits(entry.name_part, entry.paths, 0)) {
    throw_damaged();
  }
  return entry;
}

std::string_view IndexFile::folder_part(const BlockEntry& block) const {
  return checked(block.offset, block.folder_part);
}

std::string_view IndexFile::name_part(const BlockEntry& block) const {
  return checked(block.offset + block.folder_part.bytes, block.name_part);
}

std::string_view IndexFile::filter_row(u32 row) const {
  return sealed(header_.filter_page_offset(row / kRowsPerFilterPage), header_.filter_page_bytes())
      .substr(row % kRowsPerFilterPage * header_.filter_row_bytes(), header_.filter_row_bytes());
}

void IndexFile::check_everything() const {
  u64 paths = 0;
  for (u32 number = 0; number < header_.blocks; ++number) {
    const BlockEntry entry = block(number);
    folder_part(entry);
    name_part(entry);
    paths += entry.paths;
  }
  if (paths != header_.paths) throw_damaged();
  for (u32 page = 0; page < header_.filter_pages(); ++page) filter_row(page * kRowsPerFilterPage);
  recipe();
}

void IndexFile::throw_damaged() const {
  throw_error(ErrorKind::InvalidArgument, "{}: the index is damaged; {}", name_, kRebuild);
}

}  // namespace lockstep::indexing
