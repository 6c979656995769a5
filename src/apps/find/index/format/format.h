// The index file, formats 1 and 2. docs/index-format.md specifies them; released files must
// open for ever.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "kernel/dialect.h"
#include "runtime/os/os.h"

namespace lockstep::indexing {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::array<char, 8> kMagic = {'\x89', 'L', 'S', 'P', 'A', 'T', 'H', '\n'};
inline constexpr u32 kFormatVersion = 2;

inline constexpr u32 kMaxBlockPaths = 1024;
inline constexpr u64 kMaxBlockBytes = u64{1} << 28;  // Of its paths, with a byte more for each.
inline constexpr u32 kMaxBlocks = u32{1} << 22;      // So a path's block and place fit 32 bits.
inline constexpr u32 kFewestFilterBits = 7;
inline constexpr u32 kMostFilterBits = 24;
inline constexpr u32 kMostRowsPerFilterPage = 64;
inline constexpr u64 kFullFilterPageBytes = 1024;

// The file is a header, the blocks, the directory, the filter, the recipe and the journal.
struct Header {
  std::array<char, 8> magic;
  u32 version;
  u32 unicode_version;  // Of the folded forms in the filter.
  u64 paths;
  u32 blocks;
  u32 filter_bits;  // The filter has 2^filter_bits rows.
  u64 directory_offset;
  u64 recipe_bytes;
  u64 salt;      // Of the seals.
  u64 checksum;  // Of the bytes before it.

  // Each `BlockEntry`, each page of the filter, and the recipe is followed by a seal.
  static constexpr u64 kSealBytes = sizeof(u64);
  u64 entry_bytes() const;
  u64 entry_offset(u32 block) const {
    return directory_offset + block * (entry_bytes() + kSealBytes);
  }
  u64 filter_row_bytes() const { return (u64{blocks} + 7) / 8; }
  u32 rows_per_filter_page() const {
    if (version == 1) return 8;
    const u64 fitting = kFullFilterPageBytes / std::max<u64>(filter_row_bytes(), 1);
    return static_cast<u32>(std::bit_floor(std::clamp<u64>(fitting, 1, kMostRowsPerFilterPage)));
  }
  u64 filter_page_bytes() const { return rows_per_filter_page() * filter_row_bytes(); }
  u32 filter_pages() const { return (u32{1} << filter_bits) / rows_per_filter_page(); }
  u64 filter_page_offset(u32 page) const {
    return entry_offset(blocks) + page * (filter_page_bytes() + kSealBytes);
  }
  u64 recipe_offset() const { return filter_page_offset(filter_pages()); }
  // Without the journal.
  u64 file_bytes() const { return recipe_offset() + recipe_bytes + kSealBytes; }
};

struct BlockPart {
  u32 bytes;
  u32 text_bytes;  // Its strings, unpacked, each with a NUL.
  u64 checksum;
};

inline constexpr u32 kHasKinds = 1;
inline constexpr u32 kHasNonAscii = 2;
inline constexpr u32 kHasFinalSlash = 4;

struct BlockEntry {
  u64 folder_offset;
  std::uint16_t paths;
  std::uint16_t folders;
  u32 flags;
  BlockPart folder_part;
  BlockPart name_part;
  u64 name_offset;  // Not stored in format 1, where the name part follows the folder part.
};

static_assert(sizeof(Header) == 64 && sizeof(BlockEntry) == 56);

inline u64 Header::entry_bytes() const {
  return version == 1 ? offsetof(BlockEntry, name_offset) : sizeof(BlockEntry);
}

// Two bits a path.
inline std::size_t kind_bytes_of(const BlockEntry& block) {
  return (block.flags & kHasKinds) != 0 ? (std::size_t{block.paths} + 3) / 4 : 0;
}

// A packed string is a prefix of the string before, some literal bytes, and an earlier ending.
inline constexpr u32 kMaxPrefix = 63;
inline constexpr u32 kLongLiteral = 63;  // The true size then stands before all the literals.
inline constexpr u32 kMaxEnding = 15;
inline constexpr u32 kLiteralShift = 6;
inline constexpr u32 kEndingShift = 12;

template <class T>
T read_as(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

// LEB128.
inline void append_number(u64 number, std::string& bytes) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

// Returns false if the bytes end first.
inline bool take_number(std::string_view& bytes, u64& number) {
  number = 0;
  for (u32 shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<u8>(bytes.front());
    bytes.remove_prefix(1);
    number |= u64{byte & 0x7Fu} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

// One past the last slash, or zero.
inline std::size_t folder_size(std::string_view path) {
  return runtime::os::find_last(path, '/') + 1;
}

inline std::size_t common_prefix(std::string_view a, std::string_view b) {
  const std::size_t most = a.size() < b.size() ? a.size() : b.size();
  std::size_t size = 0;
  for (; size + sizeof(u64) <= most; size += sizeof(u64)) {
    const u64 difference = read_as<u64>(&a[size]) ^ read_as<u64>(&b[size]);
    if (difference != 0) return size + std::countr_zero(difference) / 8;
  }
  while (size < most && a[size] == b[size]) ++size;
  return size;
}

}  // namespace lockstep::indexing
