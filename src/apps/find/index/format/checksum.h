#pragma once

#include <cstdint>
#include <string_view>

namespace lockstep::indexing {

// XXH3, 64 bits.
std::uint64_t checksum_of(std::string_view bytes);

// A checksum that also fails if the bytes lie elsewhere, or in another index.
inline std::uint64_t seal_of(std::string_view bytes, std::uint64_t offset, std::uint64_t salt) {
  return checksum_of(bytes) + offset + salt;
}

}  // namespace lockstep::indexing
