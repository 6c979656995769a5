// The header of NumPy's .npy format, as numpy.lib.format documents it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/binary_file.h"

namespace lockstep::cli {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct ElementType {
  char kind;  // 'u', 'i' or 'f'.
  std::size_t bytes;
  bool big_endian = false;
};

struct NpyHeader {
  ElementType type{};
  std::vector<std::uint64_t> shape;
  bool fortran_order = false;
};

// Reads up to the data. It throws unless the elements are integers or floats of 4 or 8 bytes.
NpyHeader read_npy_header(InputFile& file);

// For data in C order.
std::string npy_header_for(ElementType type, const std::vector<std::uint64_t>& shape);

}  // namespace lockstep::cli
