// A block's names, or its folders: packed as in the file, and unpacked for searching.
#pragma once

#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/find/index/format/bits.h"
#include "apps/find/query/literal.h"
#include "apps/find/query/unicode.h"

namespace lockstep::indexing {

// Vectors may read and write this far past the end of a text.
inline constexpr std::size_t kSlackBytes = 192;

// A NUL, and then each string with a NUL. Its buffers are reused and only grow.
struct Strings {
  u32 end() const { return starts[count]; }
  std::string_view operator[](u32 i) const {
    return {text.data() + starts[i], starts[i + 1] - starts[i] - 1};
  }

  void clear();
  void push_back(std::string_view string);

  std::string text;
  std::vector<u32> starts;  // One more than there are strings.
  u32 count = 0;
};

// None of the strings may hold a NUL.
void append_packed(std::span<const std::string_view> strings, std::string& packed);

// `packed` is part of an `IndexFile`, with room for `count` codes. Returns false if it is
// malformed.
bool unpack(std::string_view packed, u32 count, u32 text_bytes, Strings& strings);

void fold_strings(const Strings& strings, finding::Folding folding, bool is_ascii, Strings& folded);

// The strings in which the literal occurs.
Bits strings_holding(const Strings& strings, const finding::Literal& literal);

// Paths with terminators, in the making.
struct PathText {
  std::size_t size() const { return ends.empty() ? 0 : ends.back(); }

  std::pmr::string text;  // Longer than `size()`.
  std::vector<u32> ends;
};

// Appends the chosen paths. Folder f holds the paths from `run_ends[f - 1]` up to `run_ends[f]`.
void append_paths(const Strings& folders, std::span<const u32> run_ends, const Strings& names,
                  const Bits& chosen, char terminator, PathText& paths);

}  // namespace lockstep::indexing
