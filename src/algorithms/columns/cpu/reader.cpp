#include "algorithms/columns/cpu/reader.h"

#include <algorithm>
#include <cstring>

#include "runtime/cpu/parallel.h"

namespace lockstep::columns {
namespace {

using Layout = ColumnChunk::Layout;

// Rows that lie in one chunk. Adding `shift` to one gives its place in the chunk's arrays.
struct ChunkRows {
  const ColumnChunk& chunk;
  Rows rows;
  std::size_t shift;

  // Calls `body(i, place)`. Consecutive rows have a loop of their own, which can use vectors.
  template <class Body>
  void for_each(Body body) const {
    const std::size_t count = rows.count;
    const std::size_t by = shift;
    if (const u32* const listed = rows.listed) {
      for (std::size_t i = 0; i < count; ++i) body(i, listed[i] + by);
    } else {
      for (std::size_t i = 0, first = rows.first + by; i < count; ++i) body(i, first + i);
    }
  }
};

// Arrow does not promise alignment.
template <class T>
T element_at(const void* values, std::size_t place) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(values) + place * sizeof(T), sizeof(T));
  return value;
}

u8 bit_at(const void* bits, std::size_t place) {
  return element_at<u8>(bits, place / 8) >> (place % 8) & 1;
}

// Calls `inside(at, rows of a chunk)` and `outside(at)`, where `at` counts within the block.
template <class Inside, class Outside>
void split_by_chunk(const ColumnData& data, Rows rows, Inside inside, Outside outside) {
  if (rows.listed != nullptr && data.chunks.size() == 1 && data.size != 0) {
    // Reading the last row in the place of those outside keeps the block in one piece.
    const auto last = static_cast<u32>(data.size - 1);
    BlockOf<u32> clamped;
    u32 differences = 0;
    for (std::size_t i = 0; i < rows.count; ++i) {
      clamped[i] = std::min(rows.listed[i], last);
      differences |= clamped[i] ^ rows.listed[i];
    }
    inside(0, ChunkRows{data.chunks[0], {0, rows.count, clamped.data()}, data.chunks[0].offset});
    for (std::size_t i = 0; differences != 0 && i < rows.count; ++i) {
      if (rows.listed[i] > last) outside(i);
    }
    return;
  }
  for (std::size_t at = 0; at < rows.count;) {
    const std::size_t row = rows[at];
    if (row >= data.size) {
      outside(at++);
      continue;
    }
    const auto end = std::ranges::upper_bound(data.chunk_ends, row);
    const ColumnChunk& chunk = data.chunks[end - data.chunk_ends.begin()];
    const std::size_t start = *end - chunk.size;
    Rows run{row, std::min(rows.count - at, *end - row)};
    if (rows.listed != nullptr) {
      run = {0, 1, rows.listed + at};
      while (at + run.count < rows.count && run.listed[run.count] - start < chunk.size) ++run.count;
    }
    inside(at, ChunkRows{chunk, run, chunk.offset - start});
    at += run.count;
  }
}

template <class T>
void widen_from(const ChunkRows& from, u64* __restrict words) {
  const void* const values = from.chunk.values;
  from.for_each([=](std::size_t i, std::size_t place) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): extending the sign is the purpose.
    words[i] = static_cast<u64>(element_at<T>(values, place));
  });
}

void widen_values(const ChunkRows& from, ColumnType column_type, u64* words) {
  if (from.chunk.layout == Layout::Bits) {
    return from.for_each(
        [&](std::size_t i, std::size_t place) { words[i] = bit_at(from.chunk.values, place); });
  }
  const bool is_signed = kernels::is_signed_integer(word_type(column_type));
  switch (value_bytes(column_type)) {
    case 1:
      return is_signed ? widen_from<std::int8_t>(from, words) : widen_from<u8>(from, words);
    case 2:
      return is_signed ? widen_from<std::int16_t>(from, words)
                       : widen_from<std::uint16_t>(from, words);
    case 4:
      return is_signed ? widen_from<i32>(from, words) : widen_from<u32>(from, words);
    default:
      return widen_from<u64>(from, words);
  }
}

// Returns whether it wrote anything, which it does not if the chunk has no validity.
bool read_own_validity(const ChunkRows& from, u8* valid) {
  if (const u8* const bits = from.chunk.valid_bits) {
    from.for_each([=](std::size_t i, std::size_t place) { valid[i] = bit_at(bits, place); });
  } else if (const u8* const bytes = from.chunk.valid_bytes) {
    from.for_each([=](std::size_t i, std::size_t place) { valid[i] = bytes[place] != 0; });
  }
  return from.chunk.valid_bits != nullptr || from.chunk.valid_bytes != nullptr;
}

// The rows of the chunk's dictionary that these stand for. `valid` starts as ones.
Rows look_up(const ChunkRows& from, u8* valid, BlockOf<u32>& entries) {
  BlockOf<u64> indices;
  widen_values(from, from.chunk.index_type, indices.data());
  read_own_validity(from, valid);
  for (std::size_t i = 0; i < from.rows.count; ++i) {
    const bool names_an_entry = (valid[i] != 0) & (static_cast<u32>(indices[i] >> 32) == 0);
    entries[i] = names_an_entry ? static_cast<u32>(indices[i]) : kNoRow;
  }
  return {0, from.rows.count, entries.data()};
}

// `valid` starts as ones. Returns false if it surely still is.
bool read_words(const ColumnData& data, Rows rows, u64* words, u8* valid) {
  bool may_have_null = false;
  split_by_chunk(
      data, rows,
      [&](std::size_t at, const ChunkRows& from) {
        if (from.chunk.dictionary) {
          BlockOf<u32> entries;
          may_have_null |= read_words(data_of(*from.chunk.dictionary),
                                      look_up(from, valid + at, entries), words + at, valid + at);
        } else {
          widen_values(from, data.type, words + at);
          may_have_null |= read_own_validity(from, valid + at);
        }
      },
      [&](std::size_t at) {
        words[at] = valid[at] = 0;
        may_have_null = true;
      });
  return may_have_null;
}

template <class Offset>
void read_by_offsets(const ChunkRows& from, std::string_view* strings) {
  const void* const offsets = from.chunk.values;
  const char* const text = from.chunk.text[0];
  from.for_each([=](std::size_t i, std::size_t place) {
    const auto start = element_at<Offset>(offsets, place);
    strings[i] = {text + start,
                  static_cast<std::size_t>(element_at<Offset>(offsets, place + 1) - start)};
  });
}

// A view is a length and then up to 12 bytes, or else a prefix, a buffer and an offset into it.
void read_by_views(const ChunkRows& from, std::string_view* strings, const u8* valid) {
  constexpr std::size_t kViewBytes = 16;
  constexpr u32 kMostInline = 12;
  const auto* const views = static_cast<const char*>(from.chunk.values);
  const char* const* const buffers = from.chunk.text.empty() ? &views : from.chunk.text.data();
  from.for_each([=](std::size_t i, std::size_t place) {
    const char* const view = views + place * kViewBytes;
    __builtin_prefetch(view + kBlockRows * kViewBytes);
    const u32 size = element_at<u32>(view, 0) & -u32{valid[i]};
    // Lengths often vary at random, so no branch depends on them.
    const u32 if_long = -static_cast<u32>(size > kMostInline);
    const char* const starts[] = {view + sizeof(u32), buffers[element_at<u32>(view, 2) & if_long] +
                                                          (element_at<u32>(view, 3) & if_long)};
    strings[i] = {starts[if_long & 1], size};
  });
}

// `valid` starts as ones.
void read_strings(const ColumnData& data, Rows rows, std::string_view* strings, u8* valid) {
  split_by_chunk(
      data, rows,
      [&](std::size_t at, const ChunkRows& from) {
        if (from.chunk.dictionary) {
          BlockOf<u32> entries;
          return read_strings(data_of(*from.chunk.dictionary), look_up(from, valid + at, entries),
                              strings + at, valid + at);
        }
        const bool has_validity = read_own_validity(from, valid + at);
        if (from.chunk.layout == Layout::Views)
          return read_by_views(from, strings + at, valid + at);
        if (from.chunk.layout == Layout::Offsets32) {
          read_by_offsets<i32>(from, strings + at);
        } else {
          read_by_offsets<i64>(from, strings + at);
        }
        for (std::size_t i = at; has_validity && i < at + from.rows.count; ++i) {
          if (valid[i] == 0) strings[i] = {};
        }
      },
      [&](std::size_t at) {
        strings[at] = {};
        valid[at] = 0;
      });
}

// The words themselves, if the rows are a whole number of vectors of them, with no validity.
const u64* words_in_place(const ColumnData& data, Rows rows) {
  if (rows.listed != nullptr || rows.count % kBlockPadding != 0 || rows.count == 0 ||
      value_bytes(data.type) != sizeof(u64) || data.type == ColumnType::Time) {
    return nullptr;
  }
  const auto end = std::ranges::upper_bound(data.chunk_ends, rows.first);
  const ColumnChunk& chunk = data.chunks[end - data.chunk_ends.begin()];
  if (rows.first + rows.count > *end || chunk.dictionary || chunk.valid_bits != nullptr ||
      chunk.valid_bytes != nullptr || reinterpret_cast<u64>(chunk.values) % sizeof(u64) != 0) {
    return nullptr;
  }
  return static_cast<const u64*>(chunk.values) + chunk.offset + (rows.first + chunk.size - *end);
}

}  // namespace

void WordBlock::read(const Column& numbers, Rows rows) {
  const ColumnData& data = data_of(numbers);
  valid_ = nullptr;
  words_ = words_in_place(data, rows);
  if (words_ != nullptr) return;

  words_ = copied_.data();
  flags_.fill(1);
  bool may_have_null = read_words(data, rows, copied_.data(), flags_.data());
  if (data.type == ColumnType::Time) {
    for (std::size_t i = 0; i < rows.count; ++i) flags_[i] &= copied_[i] != kernels::kTopBit;
    may_have_null = true;
  }
  if (may_have_null && std::memchr(flags_.data(), 0, rows.count) != nullptr) {
    valid_ = flags_.data();
    for (std::size_t i = 0; i < rows.count; ++i) copied_[i] &= -u64{flags_[i]};
  }
  for (std::size_t i = rows.count; i % kBlockPadding != 0; ++i) copied_[i] = 0;
}

void StringBlock::read(const Column& column, Rows rows) {
  valid.fill(1);
  read_strings(data_of(column), rows, strings.data(), valid.data());
}

void read_validity(const Column& column, Rows rows, u8* valid) {
  if (column.type() == ColumnType::String) {
    StringBlock block;
    block.read(column, rows);
    std::copy_n(block.valid.begin(), rows.count, valid);
  } else {
    WordBlock block;
    block.read(column, rows);
    std::fill_n(valid, rows.count, 1);
    if (block.valid() != nullptr) std::copy_n(block.valid(), rows.count, valid);
  }
}

void for_each_block(std::size_t count, const u32* listed, const std::function<void(Rows)>& body) {
  constexpr std::size_t kBlocksPerTask = 64;
  runtime::parallel_for_ranges(
      (count + kBlockRows - 1) / kBlockRows, kBlocksPerTask,
      [&](std::size_t begin, std::size_t end) {
        for (std::size_t first = begin * kBlockRows; first < end * kBlockRows;
             first += kBlockRows) {
          body({first, std::min(kBlockRows, count - first), listed ? listed + first : nullptr});
        }
      });
}

}  // namespace lockstep::columns
