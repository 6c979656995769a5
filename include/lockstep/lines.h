#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "lockstep/buffer.h"

namespace lockstep {

namespace lines {
class Source;
}

/// The longest line or path, and the most text in one step of a batch.
inline constexpr std::size_t kMaxLineBytes = std::size_t{128} << 20;

enum class FileAccess {
  Read,
  /// Up to twice as fast for a search with few matches, but the process gets SIGBUS if the file
  /// shrinks meanwhile. A file that cannot be mapped is read.
  Map,
};

/// Text of any length, to be read once. Its last line needs no separator.
class TextInput {
 public:
  /// Fills the start of the span and returns the number of bytes, or zero at the end.
  using Reader = std::function<std::size_t(std::span<char>)>;

  /// The text must outlive the input.
  static TextInput memory(std::string_view text);
  static TextInput file(const std::string& path, FileAccess access = FileAccess::Read);
  /// Reads from the descriptor's position, and leaves it open. `name` is for errors.
  static TextInput descriptor(int descriptor, const std::string& name,
                              FileAccess access = FileAccess::Read);
  static TextInput reader(Reader read, const std::string& name);

  TextInput(TextInput&&) noexcept;
  TextInput& operator=(TextInput&&) noexcept;
  ~TextInput();

 private:
  friend class lines::Source;
  explicit TextInput(std::unique_ptr<lines::Source> source);

  std::unique_ptr<lines::Source> source_;
};

/// Some consecutive results, valid only while the sink that got them runs.
struct Lines {
  std::string_view text;                ///< Each line with its terminator, ready to be written.
  std::span<const std::uint32_t> ends;  ///< Where each line's terminator ends.
  std::uint64_t input_bytes = 0;        ///< How much input they stand for, for showing progress.

  std::size_t size() const { return ends.size(); }

  /// Without its terminator.
  std::string_view operator[](std::size_t index) const {
    const std::size_t start = index == 0 ? 0 : ends[index - 1];
    return text.substr(start, ends[index] - start - 1);
  }
};

/// Gets the results in order, one call at a time, from any thread; some calls bring no lines.
/// Returning false stops the work.
using LineSink = std::function<bool(const Lines&)>;

/// `Lines` on a device: room for the results of up to `max_lines` lines in `max_bytes` of input.
struct LineBuffers {
  LineBuffers(const Device& device, std::size_t max_bytes, std::size_t max_lines)
      : text(device, max_bytes + 1), ends(device, max_lines), count(device, 1) {}

  Buffer<char> text;
  Buffer<std::uint32_t> ends;
  /// The number of results. If the input has more lines than `ends` has room for, the step fails
  /// and this holds their number instead.
  Buffer<std::uint32_t> count;
};

}  // namespace lockstep
