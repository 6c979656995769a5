// Files of bytes that are read or written from start to end. "-" is standard input or output.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::cli {

class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& name() const { return name_; }
  // Known only for a regular file.
  std::optional<std::uint64_t> bytes_left() const;
  // Returns less than `size` only at the end.
  std::size_t read(void* to, std::size_t size);
  std::string read_text(std::size_t size);

 private:
  std::string name_;
  int descriptor_;
};

// The file that writing to `path` makes or replaces, which need not exist. The links must not loop.
std::filesystem::path link_target(std::filesystem::path path);

// Whether `path` is "-", or names a descriptor that the shell has opened. Those are appended to.
bool names_open_stream(std::string_view path);

// A regular file appears whole, in `finish`, or not at all.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void finish();

 private:
  [[noreturn]] void fail(int error_number) const;
  void open_beside_target();

  std::string name_;
  int descriptor_ = -1;  // Negative for standard output.
  std::filesystem::path target_;
  std::string temporary_;  // Empty unless there is a file to rename or remove.
};

}  // namespace lockstep::cli
