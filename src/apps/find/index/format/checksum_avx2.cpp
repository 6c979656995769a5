// xxHash picks its vectors when it is compiled, so on x86-64 this file alone is built with -mavx2.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstddef>
#include <cstdint>

namespace lockstep::indexing {

std::uint64_t checksum_with_avx2(const char* bytes, std::size_t size) {
  return XXH3_64bits(bytes, size);
}

}  // namespace lockstep::indexing
