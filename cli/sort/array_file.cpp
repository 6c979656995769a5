#include "sort/array_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

#include "lockstep/batch.h"
#include "lockstep/error.h"

namespace lockstep::cli {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

[[noreturn]] void refuse(const InputFile& file, const std::string& cause_and_next_step,
                         Error::Kind kind = Error::Kind::InvalidArgument) {
  throw Error(kind, file.name() + ": " + cause_and_next_step);
}

[[noreturn]] void refuse_count(const InputFile& file) {
  refuse(file,
         fmt::format("it has more than the {} elements that one sort takes; split it", kMaxCount),
         Error::Kind::Capacity);
}

void resize(Memory& memory, std::size_t bytes) {
  std::byte* const old = memory.release();
  auto* const resized = static_cast<std::byte*>(std::realloc(old, std::max<std::size_t>(bytes, 1)));
  memory.reset(resized != nullptr ? resized : old);
  if (resized == nullptr) throw std::bad_alloc();
}

// Reads to the end or to `most` bytes. Memory grows with the data, not with what a header claims.
std::size_t read_up_to(InputFile& file, std::size_t most, Memory& memory, Progress& progress) {
  std::size_t capacity = std::min<std::size_t>(most, file.bytes_left().value_or(kPieceBytes) + 1);
  resize(memory, capacity);
  std::size_t size = 0;
  while (size < most) {
    if (size == capacity) resize(memory, capacity = std::min(most, 2 * capacity));
    const std::size_t got = file.read(memory.get() + size, std::min(kPieceBytes, capacity - size));
    if (got == 0) break;
    size += got;
    progress.update([&] { return fmt::format("{} MB read", size / 1'000'000); });
  }
  return size;
}

bool is_foreign(ElementType type) {
  return type.big_endian != (std::endian::native == std::endian::big);
}

void swap_bytes(ElementType type, std::byte* elements, std::size_t count) {
  if (type.bytes == 4) {
    for (auto& word : std::span(reinterpret_cast<std::uint32_t*>(elements), count)) {
      word = __builtin_bswap32(word);
    }
  } else {
    for (auto& word : std::span(reinterpret_cast<std::uint64_t*>(elements), count)) {
      word = __builtin_bswap64(word);
    }
  }
}

// In Fortran order the first axis moves fastest.
template <class Word>
void to_c_order(Array& array) {
  Memory reordered;
  resize(reordered, array.count * sizeof(Word));
  const std::size_t length = array.shape.back();
  const std::size_t rows = array.count / length;
  const auto c_row = [&](std::size_t fortran_row) {
    std::size_t row = 0;
    for (const std::uint64_t axis : std::span(array.shape).first(array.shape.size() - 1)) {
      row = row * axis + fortran_row % axis;
      fortran_row /= axis;
    }
    return row;
  };
  // A few rows at a time, so that each cache line is fetched once.
  constexpr std::size_t kRowsAtOnce = 16;
  const std::span<const Word> from = array.elements<Word>();
  for (std::size_t first = 0; first < rows; first += kRowsAtOnce) {
    const std::size_t count = std::min(kRowsAtOnce, rows - first);
    Word* to[kRowsAtOnce];
    for (std::size_t i = 0; i < count; ++i) {
      to[i] = reinterpret_cast<Word*>(reordered.get()) + c_row(first + i) * length;
    }
    for (std::size_t column = 0; column < length; ++column) {
      for (std::size_t i = 0; i < count; ++i) to[i][column] = from[column * rows + first + i];
    }
  }
  array.memory = std::move(reordered);
}

std::size_t count_of(const InputFile& file, const std::vector<std::uint64_t>& shape) {
  if (shape.empty()) refuse(file, "it holds one number with no axis; save an array");
  if (std::ranges::count(shape, 0u) != 0) return 0;
  std::size_t count = 1;
  for (const std::uint64_t length : shape) {
    if (length > kMaxCount / count) refuse_count(file);
    count *= length;
  }
  return count;
}

// Writes `count` elements, which `fill(first, count, to)` produces a piece at a time.
template <class Fill>
void write_pieces(OutputFile& file, ElementType type, std::size_t count, Progress& progress,
                  Fill fill) {
  std::vector<std::uint64_t> buffer(std::min(count, kPieceBytes / sizeof(std::uint64_t)));
  for (std::size_t first = 0; first < count; first += buffer.size()) {
    const std::size_t size = std::min(buffer.size(), count - first);
    fill(first, size, buffer.data());
    if (is_foreign(type)) swap_bytes(type, reinterpret_cast<std::byte*>(buffer.data()), size);
    file.write({reinterpret_cast<const char*>(buffer.data()), size * type.bytes});
    progress.update([&] { return fmt::format("{}% written", 100 * first / count); });
  }
}

}  // namespace

Array read_npy(InputFile& file, Progress& progress) {
  const NpyHeader header = read_npy_header(file);
  Array array{header.type, header.shape, count_of(file, header.shape), {}};
  const std::size_t bytes = array.count * array.type.bytes;
  const auto check_size = [&](std::uint64_t present) {
    if (present < bytes) {
      refuse(file,
             fmt::format("it is truncated, with {} of its {} bytes of data; copy or save it again",
                         present, bytes));
    }
    if (present > bytes) refuse(file, "more data follows its array; save one array to a file");
  };
  check_size(file.bytes_left().value_or(bytes));
  check_size(read_up_to(file, bytes + 1, array.memory, progress));

  if (is_foreign(array.type)) swap_bytes(array.type, array.memory.get(), array.count);
  if (header.fortran_order && array.shape.size() > 1 && array.count != 0) {
    (array.type.bytes == 4 ? to_c_order<std::uint32_t> : to_c_order<std::uint64_t>)(array);
  }
  return array;
}

Array read_raw(InputFile& file, ElementType type, Progress& progress) {
  const std::size_t most = kMaxCount * type.bytes;
  if (file.bytes_left().value_or(0) > most) refuse_count(file);
  Memory memory;
  const std::size_t bytes = read_up_to(file, most + 1, memory, progress);
  if (bytes > most) refuse_count(file);
  if (std::string_view(reinterpret_cast<const char*>(memory.get()), bytes).starts_with(kNpyMagic)) {
    refuse(file, "it is a .npy file, which names its own type; leave out --type");
  }
  if (bytes % type.bytes != 0) {
    refuse(file,
           fmt::format("its {} bytes are not a whole number of {}-byte elements; check --type",
                       bytes, type.bytes));
  }
  const std::size_t count = bytes / type.bytes;
  if (is_foreign(type)) swap_bytes(type, memory.get(), count);
  return {type, {count}, count, std::move(memory)};
}

void write_elements(OutputFile& file, ElementType type, std::span<const std::byte> elements,
                    Progress& progress) {
  write_pieces(file, type, elements.size() / type.bytes, progress,
               [&](std::size_t first, std::size_t count, std::uint64_t* to) {
                 std::memcpy(to, &elements[first * type.bytes], count * type.bytes);
               });
}

void write_indices(OutputFile& file, std::span<const std::uint32_t> indices, Progress& progress) {
  write_pieces(file, kIndexType, indices.size(), progress,
               [&](std::size_t first, std::size_t count, std::uint64_t* to) {
                 std::copy_n(&indices[first], count, to);
               });
}

}  // namespace lockstep::cli
