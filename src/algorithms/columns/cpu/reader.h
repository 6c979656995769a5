// Reads a block of rows from a column in host memory, whatever its chunks and their layouts.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "algorithms/columns/data.h"

namespace lockstep::columns {

// A few blocks fit in the first level of cache.
inline constexpr std::size_t kBlockRows = 512;
// A multiple of every vector's lanes.
inline constexpr std::size_t kBlockPadding = 8;

// At most `kBlockRows`. A listed row past the column's end reads as null.
struct Rows {
  std::size_t first;
  std::size_t count;
  const u32* listed = nullptr;

  u32 operator[](std::size_t i) const {
    return listed != nullptr ? listed[i] : static_cast<u32>(first + i);
  }
};

template <class T>
using BlockOf = std::array<T, kBlockRows>;

// Nulls read as zero, and zeros pad the block to a multiple of `kBlockPadding`.
class WordBlock {
 public:
  void read(const Column& numbers, Rows rows);

  const u64* words() const { return words_; }  // In the column itself, where they can be.
  const u8* valid() const { return valid_; }   // Null if all are.

 private:
  alignas(64) BlockOf<u64> copied_;
  BlockOf<u8> flags_;
  const u64* words_ = nullptr;
  const u8* valid_ = nullptr;
};

// Nulls read as empty.
struct StringBlock {
  void read(const Column& column, Rows rows);

  BlockOf<std::string_view> strings;
  BlockOf<u8> valid;
};

// Whether each row has a value, for a column of any type.
void read_validity(const Column& column, Rows rows, u8* valid);

// Calls `body` on every block of `count` rows, in parallel. They are `listed`, unless that is null.
void for_each_block(std::size_t count, const u32* listed, const std::function<void(Rows)>& body);

}  // namespace lockstep::columns
