#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "algorithms/lines/line_filter.h"
#include "runtime/errors.h"

namespace lockstep::dedup {

inline constexpr std::uint64_t kMaxDistinctLines = std::uint64_t{1} << 30;

inline void check_distinct_lines(std::uint64_t count) {
  if (count > kMaxDistinctLines) {
    throw_error(ErrorKind::Capacity, "the distinct lines pass the limit of {}; split the input",
                kMaxDistinctLines);
  }
}

struct Settings {
  char terminator = '\n';
  bool count = false;

  // Results depend on none of the rest, and tests change them to show it.
  std::uint64_t hash_bits_kept = ~std::uint64_t{0};
  std::uint64_t hash_bits_set = 0;
  std::size_t chunk_bytes = 0;  // Zero suits the device.
};

// How to read one input.
struct Reading {
  char separator;
  const lines::LineFilter* filter = nullptr;  // Null keeps every line.
};

using CountVisitor = std::function<void(std::string_view line, std::uint64_t count)>;

}  // namespace lockstep::dedup
