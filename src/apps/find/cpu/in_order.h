// The vector loops that look for bytes in order, with anything between them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::finding {

struct BytesInOrder {
  std::string bytes;
  std::string case_bits;  // For each byte, 0x20 if it is a small letter that its capital matches.
};

bool holds_in_order(const BytesInOrder& wanted, std::string_view text);

// `found[i]` of the bytes have been found before string i, and this adds those that it holds.
// String i lies from `starts[i]` to the byte before the next start. 64 readable bytes must follow.
void advance_in_order(const BytesInOrder& wanted, const char* text, const std::uint32_t* starts,
                      std::span<std::uint32_t> found);

}  // namespace lockstep::finding
