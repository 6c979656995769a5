// A file that takes another's place in one step, once it is whole and on the disk.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "apps/find/index/format/index_file.h"
#include "runtime/cpu/descriptor.h"

namespace lockstep::indexing {

// Of the name that a new file has for a moment.
inline constexpr std::string_view kTemporaryPrefix = ".lockstep-";

// Returns zero, or the errno of the failure.
int write_at(int descriptor, u64 offset, std::string_view bytes);

class Replacement {
 public:
  // Throws if `path` holds something other than an index.
  explicit Replacement(const std::string& path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  void append(std::string_view bytes);

  // Writes the header, and waits for the disk.
  void finish(const Header& header);
  // Another descriptor of the new file, for reading and writing.
  runtime::Descriptor share() const;

  // Replaces the file. Given `expected`, it returns false and changes nothing if another writer has
  // replaced that meanwhile.
  bool commit(std::optional<FileIdentity> expected);

 private:
  [[noreturn]] void fail(int error_number) const;
  void flush();
  std::string fresh_name() const;

  std::string name_;
  std::filesystem::path target_;
  runtime::Descriptor file_;
  std::string temporary_;  // Empty while the file has no name.
  std::string pending_;
  u64 written_ = 0;
};

}  // namespace lockstep::indexing
