// Opens an index and hands out its parts, each checked against its checksum as it is asked for.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/find/index/format/format.h"
#include "runtime/cpu/mapped_file.h"

namespace lockstep::indexing {

// Which file a name led to.
struct FileIdentity {
  u64 device = 0;
  u64 inode = 0;

  bool operator==(const FileIdentity&) const = default;
};

class IndexFile {
 public:
  explicit IndexFile(const std::string& path);
  IndexFile(std::string name, std::string contents);
  IndexFile(const IndexFile&) = delete;
  IndexFile& operator=(const IndexFile&) = delete;

  const Header& header() const { return header_; }
  FileIdentity identity() const { return identity_; }

  // Its sizes agree with each other and with the file.
  BlockEntry block(u32 number) const;
  // The 64 bytes before a part and the 128 after it can be read too.
  std::string_view folder_part(const BlockEntry& block) const;
  std::string_view name_part(const BlockEntry& block) const;

  // A bit for each block.
  std::string_view filter_row(u32 row) const;
  std::string_view recipe() const { return sealed(header_.recipe_offset(), header_.recipe_bytes); }

  void check_everything() const;
  [[noreturn]] void throw_damaged() const;

 private:
  void read_header();
  std::string_view checked(u64 offset, const BlockPart& part) const;
  std::string_view sealed(u64 offset, u64 size) const;

  std::string name_;
  std::optional<runtime::MappedFile> mapping_;
  std::string contents_;
  std::string_view bytes_;
  FileIdentity identity_;
  Header header_{};
};

}  // namespace lockstep::indexing
