// Arrays of numbers in .npy and raw binary files.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "common/binary_file.h"
#include "common/output.h"
#include "sort/npy_header.h"

namespace lockstep::cli {

// From malloc, so that it can grow without a copy and is not cleared first.
struct Free {
  void operator()(std::byte* bytes) const { std::free(bytes); }
};
using Memory = std::unique_ptr<std::byte, Free>;

// In memory the elements are in C order and this machine's byte order, whatever the file had.
struct Array {
  ElementType type;
  std::vector<std::uint64_t> shape;  // At least one axis.
  std::size_t count;
  Memory memory;

  template <class T>
  std::span<T> elements() const {
    return {reinterpret_cast<T*>(memory.get()), count};
  }
};

Array read_npy(InputFile& file, Progress& progress);
Array read_raw(InputFile& file, ElementType type, Progress& progress);

void write_elements(OutputFile& file, ElementType type, std::span<const std::byte> elements,
                    Progress& progress);

// Indices are written as NumPy has them.
inline constexpr ElementType kIndexType = {'i', 8};
void write_indices(OutputFile& file, std::span<const std::uint32_t> indices, Progress& progress);

}  // namespace lockstep::cli
