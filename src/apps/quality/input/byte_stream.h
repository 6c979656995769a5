#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/cpu/descriptor.h"

namespace lockstep::quality {

struct Cancelled : std::exception {};

struct Pipe {
  Pipe();
  runtime::Descriptor reading;
  runtime::Descriptor writing;
};

// A file or a pipe, read once from start to end. Each read comes up short only at the end.
class ByteStream {
 public:
  // "-" is standard input.
  explicit ByteStream(const std::string& path);
  ByteStream(runtime::Descriptor descriptor, std::string name);

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_.number(); }
  // Known only for a regular file.
  std::optional<std::uint64_t> bytes_left() const;

  // The view lasts until the next call.
  std::string_view peek(std::size_t count);
  std::size_t read(std::span<std::uint8_t> to);
  std::size_t skip(std::size_t count);
  // Through the next newline, or up to `limit` bytes.
  std::string read_line(std::size_t limit);

  // Any thread may call it. Reads of a pipe then throw `Cancelled`, even one that is waiting.
  void cancel() const;
  // Undoes `cancel`, once no thread is reading.
  void resume();
  // While a read waits, calls `drain` whenever `other` is readable, until that returns false.
  void watch(int other, std::function<bool()> drain);

 private:
  std::size_t read_some(void* to, std::size_t size);

  runtime::Descriptor descriptor_;
  std::string name_;
  std::optional<Pipe> wake_up_;  // Absent for a regular file.
  std::string peeked_;
  int watched_ = -1;
  std::function<bool()> drain_watched_;
};

}  // namespace lockstep::quality
