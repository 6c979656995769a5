#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace lockstep::lines {

// A line within a block of text, without its separator.
struct LineSpan {
  std::uint32_t start;
  std::uint32_t size;
};

// Appends every line of `text`.
void split_lines(std::string_view text, char separator, std::vector<LineSpan>& lines);

std::size_t count_lines(std::string_view text, char separator);

}  // namespace lockstep::lines
