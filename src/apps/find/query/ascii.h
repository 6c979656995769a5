#pragma once

#include <cstddef>
#include <string_view>

namespace lockstep::finding {

// The number of bytes before the first that is not ASCII.
std::size_t ascii_prefix_size(std::string_view text);

inline bool is_ascii(std::string_view text) { return ascii_prefix_size(text) == text.size(); }

// Copies `text` with its ASCII capitals lowered.
void lower_ascii(std::string_view text, char* lowered);

constexpr char lower_ascii(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte + ('a' - 'A')) : byte;
}

}  // namespace lockstep::finding
