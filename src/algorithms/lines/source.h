// The inside of a `TextInput`: it cuts text into pieces of whole lines.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/lines.h"
#include "runtime/cpu/descriptor.h"
#include "runtime/cpu/mapped_file.h"

namespace lockstep::lines {

// Text that several threads can read at any offset: memory, or part of a regular file.
struct SeekableText {
  std::string_view name;
  const char* memory = nullptr;
  const runtime::MappedFile* mapping = nullptr;  // What `memory` points into, if anything.
  int descriptor = -1;                           // Unless the text is in memory.
  std::uint64_t file_offset = 0;
  std::uint64_t size = 0;

  static SeekableText in_memory(std::string_view name, std::string_view text) {
    return {.name = name, .memory = text.data(), .size = text.size()};
  }

  // Bytes [begin, end). A file's go to `buffer`, which already holds the first `kept` of them.
  std::string_view view(std::uint64_t begin, std::uint64_t end, std::vector<char>& buffer,
                        std::size_t kept = 0) const;
};

struct OwnedLines {
  std::string_view text;
  bool next_is_too_long = false;
};

// The lines that start within [begin, end), however far the last one reaches. So ranges that tile
// the text get each line once, without knowing of each other.
OwnedLines lines_starting_in(const SeekableText& text, std::uint64_t begin, std::uint64_t end,
                             char separator, std::vector<char>& buffer);

[[noreturn]] void throw_unreadable(std::string_view name, int error_number);
[[noreturn]] void throw_line_too_long(std::string_view name);

class Source {
 public:
  static Source& of(TextInput& input);

  explicit Source(std::string_view text);
  Source(int descriptor, runtime::Descriptor owned, std::string name, FileAccess access);
  Source(TextInput::Reader read, std::string name);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const std::string& name() const { return name_; }

  // The first `bytes`, or fewer if the text ends or a `separator` has arrived. It consumes nothing.
  std::string_view peek(std::size_t bytes, std::optional<char> separator);
  // Drops bytes that `peek` has shown.
  void skip(std::size_t bytes);

  // Consumes all the rest, if it can be read at any offset.
  std::optional<SeekableText> take_seekable();

  // Consumes about `bytes` of whole lines, or fewer if no more have arrived. Empty at the end.
  std::string_view next_lines(std::size_t bytes, char separator);

 private:
  std::string_view buffered() const { return {buffer_.data() + head_, tail_ - head_}; }
  // Reads once. Returns false at the end.
  bool fill(std::size_t most_bytes);
  bool more_has_arrived() const;

  std::string name_;
  runtime::Descriptor owned_;
  int descriptor_ = -1;
  std::optional<runtime::MappedFile> mapping_;
  std::optional<SeekableText> seekable_;
  TextInput::Reader read_;
  std::vector<char> buffer_;
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  bool ended_ = false;
};

}  // namespace lockstep::lines
