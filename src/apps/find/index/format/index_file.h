// Opens an index and hands out its parts, each checked against its checksum as it is asked for.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>

#include "apps/find/index/format/format.h"
#include "apps/find/index/format/journal.h"
#include "lockstep/lines.h"
#include "runtime/cpu/descriptor.h"
#include "runtime/cpu/mapped_file.h"

namespace lockstep::indexing {

// Which file a name led to.
struct FileIdentity {
  static FileIdentity of(const struct stat& status) {
    return {static_cast<u64>(status.st_dev), status.st_ino};
  }

  u64 device = 0;
  u64 inode = 0;

  bool operator==(const FileIdentity&) const = default;
};

// Holds the latest read of one file, and reads ahead when reads follow each other. What it gives
// lasts until its next use.
class ReadBuffer {
  friend class IndexFile;

  std::string bytes_;
  u64 begin_ = 0;
  u64 end_ = 0;
};

// Throws, with the next step, unless `path` is a regular file that can be read.
runtime::Descriptor open_index_file(const std::string& path);

class IndexFile {
 public:
  explicit IndexFile(const std::string& path) : IndexFile(path, open_index_file(path)) {}
  IndexFile(std::string name, runtime::Descriptor file, FileAccess access = FileAccess::Read);
  IndexFile(std::string name, std::string contents);
  IndexFile(const IndexFile&) = delete;
  IndexFile& operator=(const IndexFile&) = delete;

  const std::string& name() const { return name_; }
  const Header& header() const { return header_; }
  // Negative for an index in memory.
  int descriptor() const { return file_.number(); }
  FileIdentity identity() const { return identity_; }
  // When it was opened.
  u64 size() const { return size_; }

  // The journal is read on request, so that a refresh can do without a damaged one.
  void read_journal();
  const Journal& journal() const { return journal_; }
  // With the journal's edits.
  u64 paths() const { return header_.paths + journal_.added_count() - journal_.dropped_count(); }
  u32 blocks() const { return header_.blocks + journal_.extra_blocks(); }

  // Its sizes agree with each other and with the file.
  BlockEntry stored_block(u32 number, ReadBuffer& buffer) const;
  // The 64 bytes before the result and the 128 after it can be read too.
  std::string_view part(u64 offset, const BlockPart& part, ReadBuffer& buffer) const;
  // A bit for each stored block.
  std::string_view filter_row(u32 row, ReadBuffer& buffer) const;
  std::string_view recipe(ReadBuffer& buffer) const;

  // All but the journal.
  void check_everything() const;
  void throw_if_overwritten() const;
  [[noreturn]] void throw_damaged() const;

 private:
  void read_header();
  std::size_t read_some(u64 offset, std::size_t size, char* bytes) const;
  std::string_view read(u64 offset, u64 size, ReadBuffer& buffer) const;
  std::string_view sealed(u64 offset, u64 size, ReadBuffer& buffer) const;

  std::string name_;
  runtime::Descriptor file_;
  std::string contents_;
  std::optional<runtime::MappedFile> mapping_;
  std::string_view memory_;  // One of those two, or empty if the file is read.
  FileIdentity identity_;
  u64 size_ = 0;
  Header header_{};
  Journal journal_;
};

}  // namespace lockstep::indexing
